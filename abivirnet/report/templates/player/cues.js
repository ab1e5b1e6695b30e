// A cue, and a person's correction of it. docs/formats.md has that format.

/** @param {Video} video */
const baseName = (video) => video.name.split("/").at(-1);
/** @param {string} name */
const withoutExtension = (name) => name.replace(/\.[^./]*$/, "");
/** @param {Cue[]} cues */
const inOrder = (cues) => cues.toSorted((one, other) => one.start - other.start || one.end - other.end);
/** @param {Video} video */
const shownCues = (video) => inOrder(video.cues.filter((cue) => !cue.deleted));
/** @param {Spoken} one @param {Spoken} other */
const hasSameTimes = (one, other) => one.start === other.start && one.end === other.end;
/** @param {Spoken} one @param {Spoken} other */
const saysTheSame = (one, other) => hasSameTimes(one, other) && one.text === other.text;
/** @param {Cue[]} cues */
const byDoubt = (cues) => cues.toSorted((one, other) => one.sureness - other.sureness);

// It is later than all those that its author has `seen`.
/** @param {Omit<Correction, "saved">} correction @param {Correction[]} seen @returns {Correction} */
function nextVersion(correction, ...seen) {
  const earlier = new Set(seen.flatMap((one) => one?.saved ?? []));
  return { ...correction, saved: [...earlier, new Date().toISOString()] };
}

class Cue {
  /** @param {Video} video @param {Original} original */
  constructor(video, original) {
    this.video = video;
    this.original = original;
    this.take(original.correction);
  }

  get isChanged() {
    return !saysTheSame(this, this.original);
  }

  // Whether a person's words gave way to the model's, and can be brought back.
  get isSetAside() {
    return Boolean(this.correction) && !this.checked && !saysTheSame(this.correction, this.original);
  }

  get markedText() {
    return this.original.doubtful && !this.checked ? `${this.text} (?)` : this.text;
  }

  get sureness() {
    return this.checked || this.deleted ? 2 : this.original.confidence;
  }

  /** @param {Correction | null} correction */
  take(correction) {
    const { start, end, text } = correction?.checked ? correction : this.original;
    this.correction = correction;
    this.start = start;
    this.end = Math.min(end, this.video.seconds);
    this.text = text;
    this.checked = Boolean(correction?.checked);
    this.deleted = Boolean(correction?.deleted);
  }

  // `seen` is the correction that the cue had when the person began.
  /** @param {Partial<Correction>} changes @param {Correction | null} seen */
  changedBy(changes, seen) {
    const { start, end, text } = this.original;
    return this.entry(nextVersion({ start, end, text, checked: false, deleted: false, ...seen, ...changes }, seen));
  }

  // As a corrections file holds it.
  /** @param {Correction} correction @returns {CorrectedCue} */
  entry(correction = this.correction) {
    const { start, end, text, confidence } = this.original;
    return { video: this.video.name, key: this.video.key, original: { start, end, text, confidence }, correction };
  }
}
