// Starts the served page, and keeps it up with what others do to the library.

const POLL_MILLISECONDS = 1000;

const library = new ServedCollection();
const libraryPage = new Page(library);
const uploads = new Uploads(catchUp, (name) => libraryPage.reveal(name));
let leftInBrowser = storedInBrowser();

async function catchUp() {
  const status = await ask("status");
  if (status.changes !== library.changes) {
    await reporting(carryOver)();
    await libraryPage.refresh();
    library.changes = status.changes;
  }
  uploads.show(status.uploads);
}

// Those whose videos are not in the library are tried again whenever it changes.
async function carryOver() {
  const { saved = [], shortened = [], "no video": waiting = [] } = await libraryPage.take(leftInBrowser);
  const count = saved.length + shortened.length;
  if (count) notify("carried", `The library has taken ${counted(count, "correction")} that this browser had.`);
  if (!waiting.length) dismiss("waiting");
  else if (waiting.length !== leftInBrowser.length || document.body.ariaBusy) {
    notify("waiting", `This browser has corrections of ${namesOf(waiting)}. Add those videos to bring them in.`);
  }
  leftInBrowser = waiting;
}

async function poll() {
  try {
    if (!document.hidden) await catchUp();
    dismiss("offline");
  } catch (error) {
    notify("offline", /** @type {Error} */ (error).message, {});
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

async function removeVideo() {
  const { video } = libraryPage.viewer;
  await library.load(video);
  const corrections = counted(video.cues.filter((cue) => cue.checked || cue.deleted).length, "correction");
  const file = video.is_upload ? "Its uploaded file is deleted too." : "Its file stays where it is.";
  if (!confirm(`Remove ${video.name} from the library, with ${corrections}? ${file} This cannot be undone.`)) return;
  await ask(`videos/${video.key}`, "DELETE");
  history.replaceState(null, "", location.pathname);
  await catchUp();
}

/** @param {File[]} files */
const uploadAll = (files) => files.forEach((file) => uploads.add(file));

onClick("remove", removeVideo);
onFiles("upload", uploadAll);
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  uploadAll([...event.dataTransfer.files]);
});
addEventListener("beforeunload", (event) => uploads.sending && event.preventDefault());
reporting(carryOver)().then(reporting(() => libraryPage.start())).then(poll);
