// A cue, and the correction of it that the browser stores. docs/formats.md has that format.

const STORAGE_PREFIX = "abivirnet/corrections/v1/";

/** @param {Video} video */
const baseName = (video) => video.name.split("/").at(-1);
/** @param {Cue[]} cues */
const inOrder = (cues) => cues.toSorted((one, other) => one.start - other.start || one.end - other.end);
/** @param {Video} video */
const shownCues = (video) => inOrder(video.cues.filter((cue) => !cue.deleted));

class Cue {
  /** @param {Video} video @param {Original} original */
  constructor(video, original) {
    this.video = video;
    this.original = original;
    this.storageKey = `${video.storageFolder}${original.start}-${original.end}`;
    this.take(null);
  }

  get isChanged() {
    return /** @type {Field[]} */ (["start", "end", "text"]).some((part) => this[part] !== this.original[part]);
  }

  get markedText() {
    return this.original.doubtful && !this.checked ? `${this.text} (?)` : this.text;
  }

  /** @param {Correction | null} correction */
  take(correction) {
    const { start, end, text } = correction?.checked ? correction : this.original;
    this.start = start;
    this.end = end;
    this.text = text;
    this.checked = Boolean(correction?.checked);
    // To delete one model's sentence says nothing of another's.
    this.deleted = Boolean(correction?.deleted) && (this.checked || correction.text === text);
  }

  /** @param {Spoken} typed */
  save({ start, end, text }) {
    Object.assign(this, { start, end, text, checked: true });
  }

  // Returns whether the browser has kept it.
  store() {
    /** @param {Spoken} cue */
    const spoken = ({ start, end, text }) => ({ start, end, text });
    const original = { ...spoken(this.original), confidence: this.original.confidence };
    const correction = { ...spoken(this), checked: this.checked, deleted: this.deleted, original };
    try {
      if (this.checked || this.deleted) localStorage.setItem(this.storageKey, JSON.stringify(correction));
      else localStorage.removeItem(this.storageKey);
      return true;
    } catch {
      return false;
    }
  }
}

// Corrections follow a video out of its folder, unless only the folder tells it from a twin on the page.
/** @param {Video} video @param {Set<string>} taken */
function chooseStorageFolder(video, taken) {
  const [short, long] = [baseName(video), `./${video.name}`].map((name) => `${STORAGE_PREFIX}${video.key}/${name}/`);
  video.storageFolder = taken.has(short) ? long : short;
  taken.add(video.storageFolder);
}

// By the storage folder of their video.
function storedCorrections() {
  try {
    const items = Object.entries(localStorage).filter(([key]) => key.startsWith(STORAGE_PREFIX));
    return Map.groupBy(items, ([key]) => key.slice(0, key.lastIndexOf("/") + 1));
  } catch {
    return new Map(); // storage is turned off, which the first correction will report
  }
}

// A saved cue that is gone, since another model has cut the video differently, stays as a cue of its own.
/** @param {Video} video @param {Original[]} originals @param {Map<string, [string, string][]>} stored */
function correctedCues(video, originals, stored) {
  const cues = new Map(originals.map((original) => new Cue(video, original)).map((cue) => [cue.storageKey, cue]));
  for (const [key, item] of stored.get(video.storageFolder) ?? []) {
    try {
      /** @type {Correction} */ const correction = JSON.parse(item);
      if (!cues.has(key) && correction.checked) cues.set(key, new Cue(video, correction.original));
      cues.get(key)?.take(correction);
    } catch {
      byId("unreadable").hidden = false;
    }
  }
  return [...cues.values()];
}
