// Shows cues a page at a time, so that thousands cost no more than a hundred.

const CUES_A_PAGE = 100;
const KEYWORDS_SHOWN = 3;

/** @param {Video} video @param {number | string} time */
const linkTo = (video, time) => `#${new URLSearchParams({ video: video.name, t: String(time) })}`;

/** @param {Cue} cue */
function stateOf(cue) {
  if (cue.deleted) return "deleted";
  if (!cue.checked) return `${Math.round(100 * cue.original.confidence)}% confident`;
  return cue.isChanged ? "corrected" : "checked";
}

class CueList {
  /** @type {Cue[]} */ cues = [];
  namesVideos = false;
  /** @type {Set<string>} */ #stems;
  #page = 0;
  /** @type {Map<Cue, HTMLElement>} */ #rows = new Map();
  /** @type {Map<Cue, Editor>} */
  #editors = new Map(); // they outlast their rows, so that a search loses nothing that was typed
  /** @type {Cue} */ #current;

  /** @param {Record<"onPlay" | "onEdit" | "onCorrect", CueHandler>} handlers */
  constructor({ onPlay, onEdit, onCorrect }) {
    this.onPlay = onPlay;
    this.onEdit = onEdit;
    this.onCorrect = onCorrect;
    byId("earlier").addEventListener("click", () => this.#turn(-1));
    byId("later").addEventListener("click", () => this.#turn(1));
  }

  get hasUnsavedText() {
    return [...this.#editors.values()].some(hasUnsavedText);
  }

  // `stems` are those that a search looked for.
  /** @param {Cue[]} cues @param {Set<string>} stems */
  show(cues, stems = new Set()) {
    this.cues = cues;
    this.#stems = stems;
    this.#draw(0);
  }

  // Returns its row.
  /** @param {Cue} cue */
  turnTo(cue) {
    if (!this.#rows.has(cue)) this.#draw(Math.floor(this.cues.indexOf(cue) / CUES_A_PAGE));
    return this.#rows.get(cue);
  }

  /** @param {Cue} cue */
  mark(cue) {
    this.#rows.get(this.#current)?.querySelector(".cue").removeAttribute("aria-current");
    this.#current = cue;
    this.#rows.get(cue)?.querySelector(".cue").setAttribute("aria-current", "true");
  }

  /** @param {Cue} cue */
  redraw(cue) {
    this.#rows.get(cue)?.replaceWith(this.#row(cue));
    this.mark(this.#current);
  }

  /** @param {number} pages */
  #turn(pages) {
    this.#draw(this.#page + pages);
    byId("found").focus();
  }

  /** @param {number} page */
  #draw(page) {
    const pages = Math.ceil(this.cues.length / CUES_A_PAGE);
    this.#page = page;
    this.#rows.clear();
    const shown = this.cues.slice(page * CUES_A_PAGE, (page + 1) * CUES_A_PAGE);
    byId("cues").replaceChildren(...shown.map((cue) => this.#row(cue)));
    byId("pages").hidden = pages < 2;
    byId("page").textContent = `Page ${page + 1} of ${pages}`;
    byId("earlier").disabled = page === 0;
    byId("later").disabled = page >= pages - 1;
    this.mark(this.#current);
  }

  /** @param {Cue} cue */
  #row(cue) {
    const row = copyOf("cue");
    const [link, picture, button] = [row.querySelector("a"), row.querySelector("img"), row.querySelector("button")];
    const about = [`${clock(cue.start)} to ${clock(cue.end)}`, stateOf(cue)];
    if (this.namesVideos) about.unshift(cue.video.name);
    const seen = this.#matchedKeywords(cue);
    row.classList.toggle("deleted", cue.deleted);
    row.querySelector(".about").textContent = about.join(" · ");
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
      if (cue.deleted) this.#finish(cue, () => (cue.deleted = false));
      else this.#edit(cue);
    });
    button.hidden = this.#editors.has(cue);
    row.append(this.#editors.get(cue) ?? "");
    this.#rows.set(cue, row);
    return row;
  }

  // Those that the search looked for, and that the text does not say.
  /** @param {Cue} cue */
  #matchedKeywords(cue) {
    if (!this.#stems.size) return [];
    const said = wordsOf(cue.text).map(stemOf);
    /** @param {string} stem */
    const isNews = (stem) => this.#stems.has(stem) && !stem.split(" ").some((part) => said.includes(part));
    return (cue.original.keywords ?? []).filter((keyword) => isNews(stemOf(keyword))).slice(0, KEYWORDS_SHOWN);
  }

  /** @param {Cue} cue */
  #edit(cue) {
    this.#editors.set(cue, editorOf(cue, (change) => this.#finish(cue, change)));
    this.redraw(cue);
    this.onEdit(cue);
    this.#editors.get(cue).scrollIntoView({ block: "nearest" });
    this.#editors.get(cue).elements.text.focus();
  }

  /** @param {Cue} cue @param {() => void} [change] */
  #finish(cue, change) {
    this.#editors.delete(cue);
    if (change) {
      change();
      this.onCorrect(cue);
    }
    this.redraw(cue);
    /** @type {HTMLElement} */ (this.#rows.get(cue).querySelector(".edit")).focus();
  }
}
