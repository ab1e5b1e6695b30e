// The library on the server. The page holds only the cues that it has shown.

const NO_SERVER = "The server does not answer. Check that it is still running, and try again.";
const CORRECTIONS_A_REQUEST = 100;

/** @param {string} route @param {Record<string, string | number | boolean>} values */
const withQuery = (route, values) =>
  `${route}?${new URLSearchParams(Object.entries(values).map(([name, value]) => [name, String(value)]))}`;

// The server's answer, or null if it has no such thing.
/** @param {string} route @param {string} method @param {unknown} [sent] */
async function ask(route, method = "GET", sent) {
  const content = sent && { body: JSON.stringify(sent), headers: { "Content-Type": "application/json" } };
  const response = await fetch(`library/${route}`, { method, .../** @type {RequestInit} */ (content) }).catch(() => {
    throw new Error(NO_SERVER);
  });
  if (response.status === 404) return null;
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.detail ?? `The server answered with status ${response.status}.`);
  return answer;
}

/** @implements {Collection} */
class ServedCollection {
  typingPause = 400;
  hasUnsavedWork = false;
  checked = 0;
  /** @type {number} */ changes = null; // the library's count of them, as far as the page shows them
  /** @type {Map<string, Video>} */ #videos = new Map();

  /** @type {Collection["list"]} */
  async list(query, order, page) {
    /** @type {ServedListing} */ const listing = await ask(withQuery("cues", { query, order, page }));
    const cues = listing.rows.map(({ video, cue }) => this.#cue(this.#video(video), cue));
    const byLooks = new Set(cues.filter((_, place) => listing.rows[place].by_looks));
    this.checked = listing.checked;
    this.changes ??= listing.changes;
    return {
      ...listing,
      cues: order === "doubt" ? byDoubt(cues) : cues,
      why: (cue) => (byLooks.has(cue) ? "Found by its picture" : ""),
    };
  }

  /** @param {string} name */
  videoNamed(name) {
    return this.#whole(withQuery("video", { name }));
  }

  /** @param {Video} video */
  async load(video) {
    return Boolean(await this.#whole(withQuery("video", { key: video.key })));
  }

  /** @param {CorrectedCue[]} entries */
  async take(entries) {
    const answers = [];
    for (let first = 0; first < entries.length; first += CORRECTIONS_A_REQUEST) {
      const taken = await ask("corrections", "PUT", entries.slice(first, first + CORRECTIONS_A_REQUEST));
      if (this.changes !== null && taken.changes === this.changes + 1) this.changes = taken.changes; // no one else has made any
      this.checked = taken.checked;
      answers.push(...taken.answers);
    }
    return answers;
  }

  async corrections() {
    return (await ask("corrections")).corrections;
  }

  /** @param {boolean} onlyChecked */
  captions(onlyChecked) {
    return ask(withQuery("captions", { only_checked: onlyChecked }));
  }

  /** @param {string} route */
  async #whole(route) {
    /** @type {Entry | null} */ const entry = await ask(route);
    if (!entry) return undefined;
    const { cues, ...source } = entry;
    const video = this.#video(source);
    video.cues = cues.map((cue) => this.#cue(video, cue));
    return video;
  }

  // Each video and each cue stays one object, so that its editor and the viewer know it again.
  /** @param {Source} source */
  #video(source) {
    if (!this.#videos.has(source.key)) this.#videos.set(source.key, { ...source, cues: [] });
    return Object.assign(this.#videos.get(source.key), source);
  }

  /** @param {Video} video @param {Original} original */
  #cue(video, original) {
    let cue = video.cues.find((one) => hasSameTimes(one.original, original));
    if (!cue) video.cues.push((cue = new Cue(video, original)));
    cue.original = { ...original, thumbnail: original.thumbnail || cue.original.thumbnail };
    // An answer that was under way during a save has the correction from before it.
    const isOlder = cue.correction?.saved.slice(0, -1).includes(original.correction?.saved.at(-1));
    if (!isOlder) cue.take(original.correction);
    return cue;
  }
}
