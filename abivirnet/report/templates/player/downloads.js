// The files that the page saves. The subtitles are those that report/cues.py writes.

const VTT_ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
const SRT_MARKUP = /(?<=[<{\\])|(?<=&)(?=#?[\p{L}\p{N}_]+;)|(?<=--)(?=>)|(?<=\p{Nd}:\p{Nd}\p{Nd}:)/gu;

const vttText = (cue) => oneLine(cue.markedText).replace(/[&<>]/g, (mark) => VTT_ESCAPES[mark]);
const srtText = (cue) => oneLine(cue.markedText).replace(SRT_MARKUP, "\u2060");
const timeLine = (cue, mark) => `${subtitleClock(cue.start, mark)} --> ${subtitleClock(cue.end, mark)}`;

const SUBTITLES = {
  vtt: (cues) => ["WEBVTT", "", ...cues.flatMap((cue) => [timeLine(cue, "."), vttText(cue), ""])],
  srt: (cues) => cues.flatMap((cue, index) => [index + 1, timeLine(cue, ","), srtText(cue), ""]),
};

function download(name, lines) {
  const file = new Blob(lines.map((line) => `${line}\n`), { type: "application/octet-stream" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name }).click();
}

function downloadSubtitles(video, format) {
  download(`${baseName(video).replace(/\.[^.]*$/, "")}.descriptions.${format}`, SUBTITLES[format](shownCues(video)));
}

function downloadCaptions(cues) {
  const record = ({ video, start, end, text }) => JSON.stringify({ video: video.name, start, end, caption: text });
  download("captions.jsonl", cues.map(record));
}
