// Shows cues a page at a time, so that thousands cost no more than a hundred.

const CUES_A_PAGE = 100;
const KEYWORDS_SHOWN = 3;

const linkTo = (video, time) => `#${new URLSearchParams({ video: video.name, t: time })}`;

function stateOf(cue) {
  if (cue.deleted) return "deleted";
  if (!cue.checked) return `${Math.round(100 * cue.original.confidence)}% confident`;
  return cue.isChanged ? "corrected" : "checked";
}

class CueList {
  cues = [];
  namesVideos = false;
  #stems;
  #page = 0;
  #rows = new Map();
  #current;

  constructor({ onPlay, onCorrect }) {
    Object.assign(this, { onPlay, onCorrect });
    byId("earlier").addEventListener("click", () => this.#turn(-1));
    byId("later").addEventListener("click", () => this.#turn(1));
  }

  // `stems` are those that a search looked for.
  show(cues, stems = new Set()) {
    this.cues = cues;
    this.#stems = stems;
    this.#draw(0);
  }

  // Returns its row.
  turnTo(cue) {
    if (!this.#rows.has(cue)) this.#draw(Math.floor(this.cues.indexOf(cue) / CUES_A_PAGE));
    return this.#rows.get(cue);
  }

  mark(cue) {
    this.#rows.get(this.#current)?.querySelector(".cue").removeAttribute("aria-current");
    this.#current = cue;
    this.#rows.get(cue)?.querySelector(".cue").setAttribute("aria-current", "true");
  }

  redraw(cue) {
    this.#rows.get(cue)?.replaceWith(this.#row(cue));
    this.mark(this.#current);
  }

  #turn(pages) {
    this.#draw(this.#page + pages);
    byId("found").focus();
  }

  #draw(page) {
    const pages = Math.ceil(this.cues.length / CUES_A_PAGE);
    this.#page = page;
    this.#rows.clear();
    byId("cues").replaceChildren(...this.cues.slice(page * CUES_A_PAGE, (page + 1) * CUES_A_PAGE).map((cue) => this.#row(cue)));
    byId("pages").hidden = pages < 2;
    byId("page").textContent = `Page ${page + 1} of ${pages}`;
    byId("earlier").disabled = page === 0;
    byId("later").disabled = page >= pages - 1;
    this.mark(this.#current);
  }

  #row(cue) {
    const row = byId("cue").content.firstElementChild.cloneNode(true);
    const [link, picture, button] = ["a", "img", "button"].map((name) => row.querySelector(name));
    const times = `${clock(cue.start)} to ${clock(cue.end)}`;
    const said = wordsOf(cue.text).map(stemOf);
    const isNews = (word) => this.#stems.has(stemOf(word)) && !stemOf(word).split(" ").some((stem) => said.includes(stem));
    const seen = this.#stems.size ? (cue.original.keywords ?? []).filter(isNews).slice(0, KEYWORDS_SHOWN) : [];
    row.classList.toggle("deleted", cue.deleted);
    row.querySelector(".about").textContent = [...(this.namesVideos ? [cue.video.name] : []), times, stateOf(cue)].join(" · ");
    row.querySelector(".text").textContent = cue.markedText;
    row.querySelector(".seen").textContent = seen.length ? `Looks like: ${seen.join(", ")}` : "";
    if (cue.original.thumbnail) picture.src = cue.original.thumbnail;
    else picture.remove();
    link.href = linkTo(cue.video, cue.start);
    link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.onPlay(cue);
    });
    button.textContent = cue.deleted ? "Restore" : "Edit";
    button.setAttribute("aria-label", `${button.textContent}: ${cue.text}`);
    button.addEventListener("click", () => {
      if (cue.deleted) this.#finish(cue, cue.isChanged ? { deleted: false } : null);
      else this.#edit(cue, row);
    });
    this.#rows.set(cue, row);
    return row;
  }

  #edit(cue, row) {
    row.querySelector(".edit").hidden = true;
    row.append(editorOf(cue, (changes) => this.#finish(cue, changes)));
    row.querySelector("textarea").focus();
  }

  #finish(cue, changes) {
    if (changes !== undefined) this.onCorrect(cue, changes);
    this.redraw(cue);
    this.#rows.get(cue).querySelector(".edit").focus();
  }
}
