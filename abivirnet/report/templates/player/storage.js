// The corrections that pages have left in this browser.

const STORAGE_PREFIX = "abivirnet/corrections/v1/";

// Returns whether the browser has kept it.
/** @param {CorrectedCue} entry @param {string} name */
function storeInBrowser({ key, original, correction }, name) {
  const item = JSON.stringify({ ...correction, original });
  try {
    localStorage.setItem(`${STORAGE_PREFIX}${key}/${name}/${original.start}-${original.end}`, item);
    return true;
  } catch {
    return false;
  }
}

/** @param {string} storageKey @param {string} item @returns {CorrectedCue[]} */
function storedEntry(storageKey, item) {
  if (!storageKey?.startsWith(STORAGE_PREFIX) || item === null) return [];
  const [key, ...path] = storageKey.slice(STORAGE_PREFIX.length).split("/");
  const name = path.slice(0, -1).join("/");
  try {
    const { original, ...stored } = JSON.parse(item);
    const correction = stored.saved ? stored : nextVersion(stored);
    const entry = { video: name, key, original, correction };
    if (!isCorrectedCue(entry)) throw new TypeError();
    if (!stored.saved) storeInBrowser(entry, name); // so that it is the same version next time
    return [entry];
  } catch {
    notify("damaged", "Some corrections that this browser kept are damaged, and are not shown.");
    return [];
  }
}

function storedInBrowser() {
  try {
    return Object.entries(localStorage).flatMap(([key, item]) => storedEntry(key, item));
  } catch {
    return []; // storage is turned off, which the first correction will report
  }
}

/** @param {Spoken} cue */
const isSpoken = (cue) =>
  [cue?.start, cue?.end].every(Number.isFinite) && 0 <= cue.start && cue.start < cue.end && typeof cue.text === "string";

/** @param {CorrectedCue} entry */
function isCorrectedCue(entry) {
  const { video, key, original, correction } = entry ?? {};
  if (!(isSpoken(original) && isSpoken(correction) && Array.isArray(correction.saved))) return false;
  return [video, key, correction.saved[0]].every((text) => typeof text === "string");
}
