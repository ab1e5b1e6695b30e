// Joins the viewer, the list, the search and the downloads.

/** @type {Video[]} */
const videos = [];
const viewer = new Viewer(announce);
const list = new CueList({ onPlay: play, onEdit: showWhileEditing, onCorrect: store });
const storageFolders = new Set();
/** @type {CueSearch} */
let search = null; // made when it is first needed
/** @type {Cue} */
let announced;

const allCues = () => videos.flatMap((video) => inOrder(video.cues));
/** @param {Video} video */
const firstMoment = (video) => shownCues(video)[0]?.start ?? 0;
const checkedCues = () => videos.flatMap(shownCues).filter((cue) => cue.checked);
const searcher = () => (search ??= new CueSearch(allCues(), JSON.parse(byId("related-words").textContent)));

/** @param {Entry[]} entries */
function addVideos(entries) {
  const stored = storedCorrections();
  for (const entry of entries) {
    const video = /** @type {Video} */ (/** @type {Source} */ (entry)); // the next two lines make it one
    chooseStorageFolder(video, storageFolders);
    video.cues = correctedCues(video, entry.cues, stored);
    videos.push(video);
  }
  const blank = videos.filter((video) => !video.cues.length).map((video) => video.name);
  say(byId("blank"), blank.length ? `The picture is blank throughout in: ${blank.join(", ")}` : "");
  document.querySelector("main").hidden = false;
  list.namesVideos = videos.length > 1;
  search = null;
  showCues();
  countChecked();
}

function showCues() {
  const all = allCues();
  const query = byId("search").value;
  const found = query.trim() ? searcher().find(query) : null;
  const cues = found?.cues ?? all;
  /** @param {Cue} cue */
  const sureness = (cue) => (cue.checked || cue.deleted ? 2 : cue.original.confidence);
  if (byId("order").value === "doubt") cues.sort((one, other) => sureness(one) - sureness(other));
  list.show(cues, found?.stems);
  byId("order").options[0].text = found ? "Best match first" : "In order";
  const total = counted(all.length, "description");
  const ofVideos = videos.length > 1 ? ` of ${counted(videos.length, "video")}` : "";
  byId("found").textContent = found ? `Found ${cues.length.toLocaleString("en")} of ${total}` : total + ofVideos;
}

function countChecked() {
  const count = checkedCues().length;
  Object.assign(byId("download-checked"), { textContent: `Only those you saved (${count})`, disabled: !count });
}

/** @param {Cue} cue */
function announce(cue) {
  if (cue === announced) return;
  announced = cue;
  list.mark(cue);
  byId("now").textContent = cue?.markedText ?? "";
}

/** @param {Cue} cue */
function play(cue) {
  say(byId("lost"), "");
  viewer.open(cue.video, cue.start, true);
  announce(cue);
  if (!byId("copy-link").hidden) history.replaceState(null, "", linkTo(cue.video, cue.start));
}

/** @param {Cue} cue */
function showWhileEditing(cue) {
  if (cue === announced) return;
  viewer.open(cue.video, cue.start, false);
  announce(cue);
}

/** @param {Cue} cue */
function store(cue) {
  if (!cue.store()) byId("unsaved").hidden = false;
  afterCorrection(cue);
}

/** @param {Cue} cue */
function afterCorrection(cue) {
  search?.update(cue);
  if (cue.video === viewer.video) viewer.updateSubtitles();
  countChecked();
}

// Puts that moment on the screen, and its cue in view.
/** @param {Video} video @param {number} time */
function reveal(video, time) {
  viewer.open(video, time, false);
  const cue = viewer.cueAt(time);
  announce(cue);
  if (!cue) return;
  if (!list.cues.includes(cue)) {
    byId("search").value = "";
    showCues();
  }
  list.turnTo(cue).scrollIntoView({ block: "nearest" });
}

function openLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  const linked = videos.find((video) => video.name === link.get("video"));
  const isLost = link.has("video") && !linked;
  say(byId("lost"), isLost ? `The link is to ${link.get("video")}, which is not on this page.` : "");
  if (linked) return reveal(linked, parseTime(link.get("t") ?? "") || 0);
  const first = videos.find((video) => !video.unplayable) ?? videos[0];
  if (!viewer.video) viewer.open(first, firstMoment(first), false);
}

async function copyLink() {
  history.replaceState(null, "", linkTo(viewer.video, viewer.time.toFixed(3)));
  const button = byId("copy-link");
  try {
    await navigator.clipboard.writeText(location.href);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Copy it from the address bar";
  }
  setTimeout(() => (button.textContent = "Copy link"), 4000);
}

byId("search").addEventListener("focus", () => setTimeout(searcher));
byId("search").addEventListener("input", showCues);
byId("search").form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (list.cues.length) play(list.cues[0]);
});
byId("order").addEventListener("change", showCues);
byId("copy-link").addEventListener("click", copyLink);
byId("download-vtt").addEventListener("click", () => downloadSubtitles(viewer.video, "vtt"));
byId("download-srt").addEventListener("click", () => downloadSubtitles(viewer.video, "srt"));
byId("download-all").addEventListener("click", () => downloadCaptions(videos.flatMap(shownCues)));
byId("download-checked").addEventListener("click", () => downloadCaptions(checkedCues()));

// A correction made in another tab.
addEventListener("storage", ({ key, newValue }) => {
  for (const cue of allCues().filter((one) => one.storageKey === key)) {
    cue.take(JSON.parse(newValue));
    afterCorrection(cue);
    list.redraw(cue);
  }
});
addEventListener("beforeunload", (event) => {
  if (!byId("unsaved").hidden || list.hasUnsavedText) event.preventDefault();
});
// So that what takes the focus is scrolled clear of the player.
new ResizeObserver(([{ target }]) => {
  const { offsetHeight } = /** @type {HTMLElement} */ (target);
  document.documentElement.style.setProperty("--screen-height", `${offsetHeight}px`);
}).observe(document.querySelector(".screen"));
