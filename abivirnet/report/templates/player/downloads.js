// The files that the page saves. The subtitles are those that report/cues.py writes.

/** @type {Record<string, string>} */
const VTT_ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
const SRT_MARKUP = /(?<=[<{\\])|(?<=&)(?=#?[\p{L}\p{N}_]+;)|(?<=--)(?=>)|(?<=\p{Nd}:\p{Nd}\p{Nd}:)/gu;

/** @param {Cue} cue */
const vttText = (cue) => oneLine(cue.markedText).replace(/[&<>]/g, (mark) => VTT_ESCAPES[mark]);
/** @param {Cue} cue */
const srtText = (cue) => oneLine(cue.markedText).replace(SRT_MARKUP, "\u2060");
/** @param {Cue} cue @param {string} mark */
const timeLine = (cue, mark) => `${subtitleClock(cue.start, mark)} --> ${subtitleClock(cue.end, mark)}`;

/** @type {Record<"vtt" | "srt", (cues: Cue[]) => (string | number)[]>} */
const SUBTITLES = {
  vtt: (cues) => ["WEBVTT", "", ...cues.flatMap((cue) => [timeLine(cue, "."), vttText(cue), ""])],
  srt: (cues) => cues.flatMap((cue, index) => [index + 1, timeLine(cue, ","), srtText(cue), ""]),
};

/** @param {string} name @param {(string | number)[]} lines */
function download(name, lines) {
  const file = new Blob(lines.map((line) => `${line}\n`), { type: "application/octet-stream" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name }).click();
}

/** @param {Video} video @param {keyof typeof SUBTITLES} format */
function downloadSubtitles(video, format) {
  download(`${withoutExtension(baseName(video))}.descriptions.${format}`, SUBTITLES[format](shownCues(video)));
}

/** @param {CaptionRow[]} rows */
function downloadCaptions(rows) {
  download("captions.jsonl", rows.map((row) => JSON.stringify(row)));
}
