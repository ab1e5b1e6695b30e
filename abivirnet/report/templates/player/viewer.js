// Plays one video at a time, with its cues as subtitles, and says why when it cannot.

const MOST_BYTES_LOADED = 500e6;
const ONLY_FROM_START =
  "This server cannot send part of a video, and this one could not be loaded whole, so it plays only from its " +
  "start. Open the page as a file, or use a server that takes range requests.";

class Viewer {
  /** @type {Video} */ video;
  #player = document.querySelector("video");
  #track = this.#player.addTextTrack("subtitles", "Descriptions");
  /** @type {Wanted} */ #wanted = null; // a time, and whether to play from it, until the video is there
  #isLoadedWhole = false;
  #loading = new AbortController();
  /** @type {Cue[]} */ #cues = [];
  /** @type {VTTCue[]} */ #subtitles = []; // the track does not list its own while it is turned off

  /** @param {CueHandler} onCue */
  constructor(onCue) {
    this.#track.mode = "showing";
    this.#player.addEventListener("loadedmetadata", () => this.#arrive());
    this.#player.addEventListener("error", () => this.#explain());
    this.#player.addEventListener("play", () => {
      if (this.video && !this.#wanted && this.#lacksRanges && !this.video.isTooLarge) this.open(this.video, this.time, true);
    });
    this.#player.addEventListener("timeupdate", () => {
      if (!this.#wanted) onCue(this.cueAt(this.time));
    });
  }

  get time() {
    return this.#wanted?.time ?? this.#player.currentTime;
  }

  /** @param {number} time */
  cueAt(time) {
    return this.#cues.findLast((cue) => cue.start <= time && time < cue.end);
  }

  /** @param {Video} video @param {number} time @param {boolean} play */
  open(video, time, play) {
    this.#wanted = { time, play };
    if (video !== this.video) this.#load(video);
    else if (this.#player.readyState) this.#arrive();
  }

  close() {
    this.video = null;
    this.#player.removeAttribute("src");
    this.#player.load();
  }

  updateSubtitles() {
    for (const subtitle of this.#subtitles) this.#track.removeCue(subtitle);
    this.#cues = this.video ? shownCues(this.video) : [];
    this.#subtitles = this.#cues.map((cue) => new VTTCue(cue.start, cue.end, vttText(cue)));
    for (const subtitle of this.#subtitles) this.#track.addCue(subtitle);
  }

  /** @param {Video} video */
  #load(video) {
    this.#loading.abort();
    this.#loading = new AbortController();
    if (this.#isLoadedWhole) URL.revokeObjectURL(this.#player.src);
    this.#isLoadedWhole = false;
    this.video = video;
    this.#say(video.needs_copy ? "Making a copy that browsers can play..." : "");
    this.#setSource(video.url);
    this.#player.setAttribute("aria-label", video.name);
    byId("playing").textContent = byId("subtitled").textContent = video.name;
    this.updateSubtitles();
  }

  // Chromium goes on drawing the subtitle of a paused video over the next, unless the track is hidden between them.
  /** @param {string} url */
  #setSource(url) {
    const { mode } = this.#track;
    this.#track.mode = "disabled";
    this.#player.src = url;
    this.#track.mode = mode;
  }

  #arrive() {
    if (!this.#player.videoWidth) return this.#explain(); // only its sound would play
    const { name, unplayable } = this.video;
    const mayBeSilent = /(format|sound)$/.test(unplayable ?? "");
    this.#say(mayBeSilent ? `${name} is ${unplayable}, so this browser may play it without its sound.` : "");
    if (!this.#wanted) return;
    const { time, play } = this.#wanted;
    if (this.#lacksRanges && (play || time >= 1) && !this.video.isTooLarge) return this.#loadWhole();
    if (this.video.isTooLarge) this.#say(ONLY_FROM_START);
    this.#wanted = null;
    this.#player.currentTime = time + 0.001; // players round times down
    if (play) this.#player.play().catch(() => {}); // a fault comes as an error event
    else this.#player.pause();
  }

  // A server that ignores range requests, as Python's http.server does, can only be played from the start.
  get #lacksRanges() {
    const { seekable, duration, src } = this.#player;
    const reach = seekable.length ? seekable.end(seekable.length - 1) : 0;
    return src.startsWith("http") && reach < duration - 0.5;
  }

  async #loadWhole() {
    if (this.#isLoadedWhole) return;
    this.#isLoadedWhole = true;
    const { signal } = this.#loading;
    this.#player.pause();
    this.#say("This server cannot send part of a video, so all of it is being loaded...");
    try {
      const response = await fetch(this.video.url, { signal });
      if (!response.ok || Number(response.headers.get("Content-Length")) > MOST_BYTES_LOADED) throw new Error();
      this.#setSource(URL.createObjectURL(await response.blob()));
      this.#say("");
    } catch {
      if (signal.aborted) return;
      this.#loading.abort();
      this.#loading = new AbortController();
      this.#isLoadedWhole = false;
      this.video.isTooLarge = true;
      this.#arrive();
    }
  }

  #explain() {
    if (!this.video) return;
    const { name, url, unplayable, has_failed_copy: hasFailedCopy } = this.video;
    this.#player.pause();
    if (hasFailedCopy) {
      this.#say(
        `${name} is ${unplayable}, which this browser does not play, and no copy of it could be written. ` +
          "Run abivirnet describe again to see why.",
      );
    } else if (unplayable) {
      this.#say(
        `${name} is ${unplayable}, which this browser does not play. For a page with a playable copy, run ` +
          "abivirnet describe on it with --output page.html, and without --no-playable-copies.",
      );
    } else if (url.startsWith("library/")) {
      this.#say(`${name} cannot be played. If it has moved, run abivirnet describe on the folder that it is in now.`);
    } else {
      this.#say(
        `${name} cannot be played. The page looks for it at ${url}, from its own folder. Move the page and its ` +
          "videos together, serve a folder that holds both, or describe the videos again.",
      );
    }
  }

  /** @param {string} text */
  #say(text) {
    say(byId("fault"), text);
  }
}
