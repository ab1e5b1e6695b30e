// Joins the screen, the list, the search and the downloads.

const videos = [];
const screen = new Screen(announce);
const list = new CueList({ onPlay: play, onCorrect: correct });
let search = null; // made when it is first needed
let announced;

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const allCues = () => videos.flatMap((video) => inOrder(video.cues));
const checkedCues = () => videos.flatMap(shownCues).filter((cue) => cue.checked);
const searcher = () => (search ??= new CueSearch(allCues(), JSON.parse(byId("related-words").textContent)));

function addVideos(entries) {
  const stored = storedCorrections();
  for (const video of entries) {
    video.cues = correctedCues(video, video.cues, stored);
    videos.push(video);
  }
  const blank = videos.filter((video) => !video.cues.length).map((video) => video.name);
  Object.assign(byId("blank"), { textContent: `The picture is blank throughout in: ${blank.join(", ")}`, hidden: !blank.length });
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
  const byDoubt = byId("order").value === "doubt";
  const cues = found?.cues ?? all;
  if (byDoubt) cues.sort((one, other) => one.checked - other.checked || one.original.confidence - other.original.confidence);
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

function announce(cue) {
  if (cue === announced) return;
  announced = cue;
  list.mark(cue);
  byId("now").textContent = cue?.markedText ?? "";
}

function play(cue) {
  screen.open(cue.video, cue.start, true);
  announce(cue);
  if (!byId("copy-link").hidden) history.replaceState(null, "", linkTo(cue.video, cue.start));
}

function correct(cue, changes) {
  if (!cue.correct(changes)) byId("unsaved").hidden = false;
  afterCorrection(cue);
}

function afterCorrection(cue) {
  search?.update(cue);
  if (cue.video === screen.video) screen.updateSubtitles();
  countChecked();
}

// Puts that moment on the screen, and its cue in view.
function reveal(video, time) {
  screen.open(video, time, false);
  const cue = screen.cueAt(time);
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
  if (linked) return reveal(linked, parseTime(link.get("t") ?? "") || 0);
  if (!screen.video) screen.open(videos.find((video) => !video.unplayable) ?? videos[0], 0, false);
  if (link.has("video")) byId("found").textContent = `The link is to ${link.get("video")}, which is not on this page.`;
}

async function copyLink() {
  history.replaceState(null, "", linkTo(screen.video, screen.time.toFixed(3)));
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
byId("download-vtt").addEventListener("click", () => downloadSubtitles(screen.video, "vtt"));
byId("download-srt").addEventListener("click", () => downloadSubtitles(screen.video, "srt"));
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
  if (!byId("unsaved").hidden) event.preventDefault();
});
// So that what takes the focus is scrolled clear of the player.
new ResizeObserver(([{ target }]) => {
  document.documentElement.style.setProperty("--screen-height", `${target.offsetHeight}px`);
}).observe(document.querySelector(".screen"));
