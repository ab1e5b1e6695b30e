// A cue, and the correction of it that the browser stores. docs/formats.md has that format.

const STORAGE_PREFIX = "abivirnet/corrections/v1/";

const byId = (id) => document.getElementById(id);
const baseName = (video) => video.name.split("/").at(-1);
const storageFolder = (video) => `${STORAGE_PREFIX}${video.key}/${baseName(video)}/`;
const inOrder = (cues) => cues.toSorted((one, other) => one.start - other.start || one.end - other.end);
const shownCues = (video) => inOrder(video.cues.filter((cue) => !cue.deleted));

class Cue {
  constructor(video, original) {
    this.video = video;
    this.original = original;
    this.storageKey = `${storageFolder(video)}${original.start}-${original.end}`;
    this.take(null);
  }

  get isChanged() {
    return ["start", "end", "text"].some((part) => this[part] !== this.original[part]);
  }

  get markedText() {
    return this.original.doubtful && !this.checked ? `${this.text} (?)` : this.text;
  }

  take(correction) {
    const { start, end, text, deleted = false } = correction ?? this.original;
    Object.assign(this, { start, end, text, deleted, checked: correction !== null });
  }

  // Null goes back to the model's. Returns whether the browser has stored it.
  correct(changes) {
    const { start, end, text, confidence } = this.original;
    const now = { start: this.start, end: this.end, text: this.text, deleted: this.deleted };
    const correction = changes && { ...now, ...changes, original: { start, end, text, confidence } };
    this.take(correction);
    try {
      if (correction) localStorage.setItem(this.storageKey, JSON.stringify(correction));
      else localStorage.removeItem(this.storageKey);
      return true;
    } catch {
      return false;
    }
  }
}

// By the storage folder of their video, and then by key.
function storedCorrections() {
  try {
    const items = Object.entries(localStorage).filter(([key]) => key.startsWith(STORAGE_PREFIX));
    return Map.groupBy(items, ([key]) => key.slice(0, key.lastIndexOf("/") + 1));
  } catch {
    return new Map(); // storage is turned off, which the first correction will report
  }
}

// A correction whose cue is gone, since another model has described the video, is a cue of its own.
function correctedCues(video, originals, stored) {
  const cues = new Map(originals.map((original) => new Cue(video, original)).map((cue) => [cue.storageKey, cue]));
  for (const [key, item] of stored.get(storageFolder(video)) ?? []) {
    const correction = JSON.parse(item);
    if (!cues.has(key) && !correction.deleted) cues.set(key, new Cue(video, correction.original));
    cues.get(key)?.take(correction);
  }
  return [...cues.values()];
}
