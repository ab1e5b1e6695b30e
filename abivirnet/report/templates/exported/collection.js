// The videos and cues that the page itself holds. The browser keeps their corrections.

// The rule of library/corrections.py.
/** @param {Correction | null} stored @param {Correction} given @returns {Outcome} */
function outcomeOf(stored, given) {
  if (!stored) return "saved";
  const isSame = saysTheSame(stored, given) && stored.checked === given.checked && stored.deleted === given.deleted;
  const [ours, theirs] = [stored.saved.at(-1), given.saved.at(-1)];
  if (ours === theirs) return isSame ? "known" : "conflict";
  if (stored.saved.includes(theirs)) return "known";
  return isSame || given.saved.includes(ours) ? "saved" : "conflict";
}

// The corrected cue that is of mostly the same moment.
/** @param {Spoken} given @param {Video} video */
function rivalOf(given, video) {
  /** @param {Cue} cue */
  const overlap = (cue) => Math.min(cue.end, given.end) - Math.max(cue.start, given.start);
  const corrected = video.cues.filter((cue) => cue.checked || cue.deleted);
  return corrected.find((cue) => 2 * overlap(cue) > Math.min(cue.end - cue.start, given.end - given.start));
}

/** @implements {Collection} */
class ExportedCollection {
  typingPause = 0;
  hasUnsavedWork = false;
  #videos;
  #byKey;
  /** @type {CueSearch} */ #search = null; // made when it is first needed

  /** @param {Entry[]} entries */
  constructor(entries) {
    this.#videos = entries.map((entry) => {
      /** @type {Video} */ const video = { ...entry, cues: [] };
      video.cues = entry.cues.map((original) => new Cue(video, original));
      return video;
    });
    this.#byKey = Map.groupBy(this.#videos, (video) => video.key);
  }

  get #cues() {
    return this.#videos.flatMap((video) => inOrder(video.cues));
  }

  get blankVideos() {
    return this.#videos.filter((video) => !video.cues.length);
  }

  get checked() {
    return this.#videos.flatMap((video) => video.cues).filter((cue) => cue.checked && !cue.deleted).length;
  }

  searcher() {
    this.#search ??= new CueSearch(this.#videos.flatMap(shownCues), JSON.parse(byId("related-words").textContent));
    return this.#search;
  }

  /** @type {Collection["list"]} */
  async list(query, order, page) {
    const all = this.#cues;
    const found = query ? this.searcher().find(query) : null;
    const cues = order === "doubt" ? byDoubt(found?.cues ?? all) : (found?.cues ?? all);
    return {
      cues: cues.slice(page * CUES_A_PAGE, (page + 1) * CUES_A_PAGE),
      found: found && cues.length,
      total: all.length,
      videos: this.#videos.length,
      why: found ? (cue) => looksLike(cue, found.stems) : undefined,
    };
  }

  /** @param {string} name */
  async videoNamed(name) {
    const video = this.#videos.find((one) => one.name === name);
    if (video) await this.load(video);
    return video;
  }

  /** @param {Video} video */
  async load(video) {
    video.cues_before = this.#videos.slice(0, this.#videos.indexOf(video)).flatMap((one) => one.cues).length;
    return true;
  }

  /** @param {CorrectedCue[]} entries */
  async take(entries) {
    return entries.map((entry) => this.#takeOne(entry));
  }

  async corrections() {
    this.hasUnsavedWork = false;
    return this.#cues.filter((cue) => cue.correction).map((cue) => cue.entry());
  }

  /** @param {boolean} onlyChecked */
  async captions(onlyChecked) {
    const cues = this.#videos.flatMap(shownCues).filter((cue) => cue.checked || !onlyChecked);
    return cues.map(({ video, start, end, text }) => ({ video: video.name, start, end, caption: text }));
  }

  // A cue that is gone, since another model has cut the video differently, becomes a cue of its own.
  /** @param {CorrectedCue} entry @returns {Answer} */
  #takeOne(entry) {
    const video = this.#videoOf(entry);
    if (!video) return { outcome: "no video" };
    if (entry.correction.start >= video.seconds) return { outcome: "past the end" };
    const given = { ...entry.correction, end: Math.min(entry.correction.end, video.seconds) };
    if (video.withdrawn.includes(given.saved.at(-1))) return { outcome: "known" };
    let cue = video.cues.find((one) => hasSameTimes(one.original, entry.original));
    const rival = cue ? null : rivalOf(given.checked ? given : entry.original, video);
    const stored = (cue ?? rival)?.correction;
    const outcome = outcomeOf(stored, given);
    if (outcome !== "saved") return { outcome, correction: stored };
    video.cues = video.cues.filter((one) => one !== rival);
    if (!cue) video.cues.push((cue = new Cue(video, { ...entry.original, thumbnail: "", correction: null })));
    const earlier = stored?.saved.filter((time) => !given.saved.includes(time)) ?? [];
    cue.take({ ...given, saved: [...earlier, ...given.saved] });
    this.#search = null;
    if (!storeInBrowser(cue.entry(), this.#storageName(video))) {
      this.hasUnsavedWork = true;
      notify("unsaved", 'This browser is not keeping your corrections. Use "Save corrections" before you leave.');
    }
    return { outcome: given.end === entry.correction.end ? "saved" : "shortened", correction: cue.correction };
  }

  // By its content, and among twins by its name.
  /** @param {CorrectedCue} entry */
  #videoOf({ key, video: name }) {
    const twins = this.#byKey.get(key.slice(0, 16)) ?? [];
    return twins.find((video) => [video.name, this.#storageName(video)].includes(name)) ?? twins[0];
  }

  // It has its folders only where they tell it from an earlier twin.
  /** @param {Video} video */
  #storageName(video) {
    const first = this.#byKey.get(video.key).find((twin) => baseName(twin) === baseName(video));
    return video === first ? baseName(video) : `./${video.name}`;
  }
}
