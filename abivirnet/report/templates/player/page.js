// Joins the viewer, the list and the downloads to a collection, which is either inside the page or on a server.

class Page {
  #collection;
  viewer = new Viewer((cue) => this.#announce(cue));
  #list = new CueList({
    onPlay: (cue) => this.#show(cue, true),
    onEdit: (cue) => this.#showWhileEditing(cue),
    onClose: reporting((cue) => this.#afterEditing(cue)),
    save: (cue, changes, seen) => this.#save(cue, changes, seen),
  });
  /** @type {Cue} */ #announced;
  #page = 0;
  #requests = 0;
  #isOutdated = false;

  /** @param {Collection} collection */
  constructor(collection) {
    this.#collection = collection;
    this.#listenToSearch();
    this.#listenToFiles();
    onClick("copy-link", () => this.#copyLink());
    addEventListener("hashchange", reporting(() => this.#openLink()));
    addEventListener("beforeunload", (event) => {
      if (collection.hasUnsavedWork || this.#list.hasUnsavedText) event.preventDefault();
    });
  }

  async start() {
    await this.#showCues(0);
    await this.#openLink();
    document.body.removeAttribute("aria-busy");
  }

  // After a change that the user did not make here. It disturbs no editor, search or playback.
  async refresh() {
    this.#isOutdated = this.#list.isEditing;
    if (this.#isOutdated) return;
    await this.#showCues(this.#page, () => this.#list.isEditing);
    const { video } = this.viewer;
    if (video && (await this.#collection.load(video))) return this.viewer.updateSubtitles();
    await this.#openFirst();
  }

  /** @param {CorrectedCue[]} entries */
  take(entries) {
    return takeCorrections(this.#collection, entries, () => this.refresh());
  }

  // Puts that moment on the screen, and its cue in view.
  /** @param {string} name @param {number} [time] */
  async reveal(name, time) {
    const video = await this.#collection.videoNamed(name);
    if (!video) return notify("lost", `The link is to ${name}, which is not on this page.`);
    dismiss("lost");
    this.viewer.open(video, time ?? shownCues(video)[0]?.start ?? 0, false);
    const cue = this.viewer.cueAt(this.viewer.time);
    this.#announce(cue);
    if (!cue) return;
    if (!this.#list.cues.includes(cue)) {
      byId("search").value = "";
      byId("order").value = "time";
      await this.#showCues(this.#pageOf(cue));
    }
    this.#list.scrollTo(cue);
  }

  #listenToSearch() {
    const search = reporting(() => this.#showCues(0));
    let timer = 0;
    byId("search").addEventListener("input", () => {
      clearTimeout(timer);
      if (this.#collection.typingPause) timer = setTimeout(search, this.#collection.typingPause);
      else search();
    });
    byId("search").form.addEventListener("submit", async (event) => {
      event.preventDefault();
      clearTimeout(timer);
      await search();
      if (this.#list.cues.length) this.#show(this.#list.cues[0], true);
    });
    byId("order").addEventListener("change", search);
    onClick("earlier", () => this.#turn(-1));
    onClick("later", () => this.#turn(1));
  }

  #listenToFiles() {
    onClick("download-vtt", () => this.#downloadSubtitles("vtt"));
    onClick("download-srt", () => this.#downloadSubtitles("srt"));
    onClick("download-all", async () => downloadCaptions(await this.#collection.captions(false)));
    onClick("download-checked", async () => downloadCaptions(await this.#collection.captions(true)));
    onClick("save-corrections", async () => downloadCorrections(await this.#collection.corrections()));
    onFiles("load-corrections", reporting(([file]) => this.#loadCorrections(file)));
  }

  /** @param {keyof typeof SUBTITLES} format */
  async #downloadSubtitles(format) {
    const { video } = this.viewer;
    await this.#collection.load(video);
    downloadSubtitles(video, format);
  }

  /** @param {File} file */
  async #loadCorrections(file) {
    const { saved = [], shortened = [], known = [], "no video": lost } = await this.take(await readCorrections(file));
    const taken = `${counted(saved.length + shortened.length, "correction")} taken, ${known.length} already here.`;
    notify("loaded", `${file.name}: ${taken}${lost ? ` Left out, since they are not here: ${namesOf(lost)}` : ""}`);
  }

  /** @param {number} page @param {() => boolean} wouldDisturb @returns {Promise<void>} */
  async #showCues(page, wouldDisturb = () => false) {
    const request = ++this.#requests;
    const query = byId("search").value.trim();
    if (query && this.#collection.typingPause) byId("found").textContent = "Searching...";
    const listing = await this.#collection.list(query, byId("order").value, page);
    if (request !== this.#requests) return;
    const pages = Math.max(Math.ceil((listing.found ?? listing.total) / CUES_A_PAGE), 1);
    if (page >= pages) return this.#showCues(pages - 1);
    this.#page = page;
    this.#isOutdated = wouldDisturb();
    if (!this.#isOutdated) this.#list.show(listing);
    showCounts(listing, page, pages);
    countChecked(this.#collection.checked);
  }

  /** @param {number} pages */
  async #turn(pages) {
    await this.#showCues(this.#page + pages);
    byId("found").focus();
  }

  /** @param {Cue} cue */
  #pageOf(cue) {
    return Math.floor((cue.video.cues_before + inOrder(cue.video.cues).indexOf(cue)) / CUES_A_PAGE);
  }

  /** @param {Cue} cue */
  #announce(cue) {
    if (cue === this.#announced) return;
    this.#announced = cue;
    this.#list.mark(cue);
    byId("now").textContent = cue?.markedText ?? "";
  }

  /** @param {Cue} cue @param {boolean} play */
  #show(cue, play) {
    dismiss("lost");
    this.#open(cue.video, cue.start, play);
    this.#announce(cue);
    history.replaceState(null, "", linkTo(cue.video, cue.start));
    if (play) document.querySelector("video").scrollIntoView({ block: "nearest" });
  }

  // The address follows it too, so that a reload comes back to this video.
  /** @param {Cue} cue */
  #showWhileEditing(cue) {
    if (cue === this.#announced) history.replaceState(null, "", linkTo(cue.video, cue.start));
    else this.#show(cue, false);
  }

  #open = reporting(
    /** @type {Viewer["open"]} */
    async (video, time, play) => {
      const isNew = video !== this.viewer.video;
      this.viewer.open(video, time, play);
      if (isNew && (await this.#collection.load(video))) this.viewer.updateSubtitles();
    },
  );

  /** @type {Saver} */
  async #save(cue, changes, seen) {
    const [{ outcome, correction }] = await this.#collection.take([cue.changedBy(changes, seen)]);
    if (outcome === "no video") throw new Error(`${cue.video.name} has been removed from the library.`);
    cue.take(correction);
    if (cue.video === this.viewer.video) this.viewer.updateSubtitles();
    countChecked(this.#collection.checked);
    return outcome !== "conflict";
  }

  // Only a list that is in order of time is sorted again. In any other, the row would jump away.
  /** @param {Cue} cue */
  async #afterEditing(cue) {
    if (this.#isOutdated) return this.refresh();
    if (byId("search").value.trim() || byId("order").value !== "time" || this.#list.isEditing) return;
    const starts = this.#list.cues.filter((one) => one.video === cue.video).map((one) => one.start);
    if (starts.every((start, place) => !place || starts[place - 1] <= start)) return;
    await this.#collection.load(cue.video);
    await this.#showCues(this.#pageOf(cue));
    this.#list.scrollTo(cue);
  }

  async #openLink() {
    const link = new URLSearchParams(location.hash.slice(1));
    if (link.has("video")) await this.reveal(link.get("video"), parseTime(link.get("t") ?? "") || 0);
    if (!this.viewer.video) await this.#openFirst();
  }

  async #openFirst() {
    const cues = this.#list.cues;
    const first = cues.find((cue) => !cue.video.unplayable && !cue.deleted) ?? cues[0];
    if (first) await this.#open(first.video, first.start, false);
    else this.viewer.close();
  }

  async #copyLink() {
    history.replaceState(null, "", linkTo(this.viewer.video, this.viewer.time.toFixed(3)));
    const button = byId("copy-link");
    try {
      await navigator.clipboard.writeText(location.href);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Copy it from the address bar";
    }
    setTimeout(() => (button.textContent = "Copy link"), 4000);
  }
}
