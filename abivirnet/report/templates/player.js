"use strict";
const player = document.querySelector("video");
const [search, found, now, fault] = ["search", "found", "now", "fault"].map((id) => document.getElementById(id));
const videos = [...document.querySelectorAll(".video")];

const wordsOf = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
const cues = videos.flatMap((video) =>
  [...video.querySelectorAll(".cue")].map((button) => {
    const text = button.querySelector(".text").textContent;
    return { video, button, text, words: wordsOf(text), start: +button.dataset.start, end: +button.dataset.end };
  }),
);
let playing = videos[0];
let current;

function announce(cue) {
  if (cue === current) return;
  current?.button.removeAttribute("aria-current");
  current = cue;
  cue?.button.setAttribute("aria-current", "true");
  now.textContent = cue?.text ?? "";
}

function jump(cue) {
  if (cue.video !== playing) {
    playing = cue.video;
    fault.hidden = true;
    player.src = playing.dataset.url;
    player.setAttribute("aria-label", playing.querySelector("h2").textContent);
  }
  player.currentTime = cue.start + 0.001; // players round times down
  announce(cue);
  player.play().catch(() => {}); // a file that cannot be played is reported by showFault
}

function showFault() {
  fault.hidden = false;
  fault.textContent = `${playing.querySelector("h2").textContent} cannot be played. It has moved, or this browser does not play its format. MP4 and WebM usually work.`;
}

// A typed word matches the start of a word, so "man" does not find "woman".
function filter() {
  const typed = wordsOf(search.value);
  const hits = new Set(cues.filter((cue) => typed.every((start) => cue.words.some((word) => word.startsWith(start)))));
  const withHits = new Set([...hits].map((cue) => cue.video));
  for (const cue of cues) cue.button.parentElement.hidden = !hits.has(cue);
  for (const video of videos) video.hidden = typed.length > 0 && !withHits.has(video);
  const all = `${cues.length} description${cues.length === 1 ? "" : "s"}`;
  found.textContent = typed.length ? `Found ${hits.size} of ${all}` : all + (videos.length > 1 ? ` of ${videos.length} videos` : "");
  return [...hits];
}

for (const cue of cues) cue.button.addEventListener("click", () => jump(cue));
search.addEventListener("input", filter);
search.form.addEventListener("submit", (event) => {
  event.preventDefault();
  const [first] = filter();
  if (first) jump(first);
});
player.addEventListener("timeupdate", () => {
  const time = player.currentTime;
  if (player.readyState) announce(cues.find((cue) => cue.video === playing && cue.start <= time && time < cue.end));
});
player.addEventListener("error", showFault);
if (player.error) showFault();
filter();
