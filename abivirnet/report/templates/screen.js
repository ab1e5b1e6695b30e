// Plays one video at a time, with its cues as subtitles, and says why when it cannot.

const MOST_BYTES_LOADED = 500e6;

class Screen {
  video;
  #player = document.querySelector("video");
  #track = this.#player.addTextTrack("subtitles", "Descriptions");
  #wanted = null; // a time, and whether to play from it, until the video is there
  #isLoadedWhole = false;
  #loading = new AbortController();
  #cues = [];

  constructor(onCue) {
    this.#track.mode = "showing";
    this.#player.addEventListener("loadedmetadata", () => this.#arrive());
    this.#player.addEventListener("error", () => this.#explain());
    this.#player.addEventListener("timeupdate", () => {
      if (!this.#wanted) onCue(this.cueAt(this.time));
    });
  }

  get time() {
    return this.#wanted?.time ?? this.#player.currentTime;
  }

  cueAt(time) {
    return this.#cues.findLast((cue) => cue.start <= time && time < cue.end);
  }

  open(video, time, play) {
    this.#wanted = { time, play };
    if (video !== this.video) this.#load(video);
    else if (this.#player.readyState) this.#arrive();
  }

  updateSubtitles() {
    for (const old of [...(this.#track.cues ?? [])]) this.#track.removeCue(old);
    this.#cues = shownCues(this.video);
    for (const cue of this.#cues) this.#track.addCue(new VTTCue(cue.start, cue.end, vttText(cue)));
  }

  #load(video) {
    this.#loading.abort();
    this.#loading = new AbortController();
    if (this.#isLoadedWhole) URL.revokeObjectURL(this.#player.src);
    this.#isLoadedWhole = false;
    this.video = video;
    this.#say("");
    this.#player.src = video.url;
    this.#player.setAttribute("aria-label", video.name);
    byId("playing").textContent = byId("subtitled").textContent = video.name;
    this.updateSubtitles();
  }

  #arrive() {
    if (!this.#player.videoWidth) return this.#explain(); // only its sound would play
    if (!this.#wanted) return;
    const { time, play } = this.#wanted;
    if (this.#needsRanges(time)) return this.#loadWhole();
    this.#wanted = null;
    this.#player.currentTime = time + 0.001; // players round times down
    if (play) this.#player.play().catch(() => {}); // a fault comes as an error event
  }

  // A server that ignores range requests, as Python's http.server does, can only be played from the start.
  #needsRanges(time) {
    const { seekable, duration, src } = this.#player;
    const reach = seekable.length ? seekable.end(seekable.length - 1) : 0;
    return src.startsWith("http") && time > 0 && reach < Math.min(time, duration);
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
      this.#player.src = URL.createObjectURL(await response.blob());
      this.#say("");
    } catch {
      if (signal.aborted) return;
      this.#loading.abort();
      this.#loading = new AbortController();
      this.#isLoadedWhole = false;
      this.#wanted = null;
      this.#say(
        "This server cannot send part of a video, and this one could not be loaded whole, so it plays only from its " +
          "start. Open the page as a file, or use a server that takes range requests.",
      );
    }
  }

  #explain() {
    const { name, url, unplayable } = this.video;
    this.#player.pause();
    if (unplayable) {
      this.#say(
        `${name} is ${unplayable}, which this browser does not play. For a page with a playable copy, run ` +
          "abivirnet describe on it with --output page.html, and without --no-playable-copies.",
      );
    } else if (url.startsWith("blob:")) {
      this.#say(`${name} cannot be played. Check that it plays elsewhere, or try another browser.`);
    } else {
      this.#say(
        `${name} cannot be played. The page looks for it at ${url}, from its own folder. Move the page and its videos ` +
          "together, serve a folder that holds both, or describe the videos again.",
      );
    }
  }

  #say(text) {
    Object.assign(byId("fault"), { textContent: text, hidden: !text });
  }
}
