// The rows of one page of cues.

const CUES_A_PAGE = 100;

/** @param {Video} video @param {number | string} time */
const linkTo = (video, time) => `#${new URLSearchParams({ video: video.name, t: String(time) })}`;

/** @param {Cue} cue */
function stateOf(cue) {
  if (cue.deleted) return "deleted";
  if (!cue.checked) return `${Math.round(100 * cue.original.confidence)}% confident`;
  return cue.isChanged ? "corrected" : "checked";
}

class CueList {
  /** @type {Listing} */ #listing;
  /** @type {Map<Cue, HTMLElement>} */ #rows = new Map();
  /** @type {Map<Cue, Editor>} */
  #editors = new Map(); // they outlast their rows, so that a search loses nothing that was typed
  /** @type {Cue} */ #current;

  /** @param {{ onPlay: CueHandler, onEdit: CueHandler, onClose: CueHandler, save: Saver }} handlers */
  constructor({ onPlay, onEdit, onClose, save }) {
    this.onPlay = onPlay;
    this.onEdit = onEdit;
    this.onClose = onClose;
    this.save = save;
  }

  get cues() {
    return [...this.#rows.keys()];
  }

  get isEditing() {
    return [...this.#editors.values()].some((editor) => editor.isConnected);
  }

  get hasUnsavedText() {
    return [...this.#editors.values()].some(hasUnsavedText);
  }

  /** @param {Listing} listing */
  show(listing) {
    this.#keepingFocus(() => {
      this.#listing = listing;
      this.#rows.clear();
      byId("cues").replaceChildren(...listing.cues.map((cue) => this.#row(cue)));
    });
  }

  /** @param {Cue} cue */
  redraw(cue) {
    this.#keepingFocus(() => this.#rows.get(cue)?.replaceWith(this.#row(cue)));
  }

  /** @param {Cue} cue */
  scrollTo(cue) {
    this.#rows.get(cue)?.scrollIntoView({ block: "nearest" });
  }

  /** @param {Cue} cue */
  mark(cue) {
    this.#rows.get(this.#current)?.querySelector(".cue").removeAttribute("aria-current");
    this.#current = cue;
    this.#rows.get(cue)?.querySelector(".cue").setAttribute("aria-current", "true");
  }

  /** @param {() => void} draw */
  #keepingFocus(draw) {
    const focused = /** @type {HTMLElement} */ (document.activeElement);
    const owner = this.cues.find((cue) => this.#rows.get(cue).contains(focused));
    draw();
    this.mark(this.#current);
    if (!this.#rows.has(owner)) return;
    const part = focused.matches(".cue") ? ".cue" : ".edit";
    const heir = focused.isConnected ? focused : this.#rows.get(owner).querySelector(part);
    /** @type {HTMLElement} */ (heir).focus({ preventScroll: true });
  }

  /** @param {Cue} cue */
  #row(cue) {
    const row = copyOf("cue");
    const about = [`${clock(cue.start)} to ${clock(cue.end)}`, stateOf(cue)];
    if (this.#listing.videos > 1) about.unshift(cue.video.name);
    row.classList.toggle("deleted", cue.deleted);
    row.querySelector(".about").textContent = about.join(" · ");
    row.querySelector(".text").textContent = cue.markedText;
    row.querySelector(".seen").textContent = this.#listing.why?.(cue) ?? "";
    if (cue.original.thumbnail) row.querySelector("img").src = cue.original.thumbnail;
    else row.querySelector("img").remove();
    const link = row.querySelector("a");
    link.href = linkTo(cue.video, cue.start);
    link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.onPlay(cue);
    });
    this.#addButtons(row, cue);
    row.append(this.#editors.get(cue) ?? "");
    this.#rows.set(cue, row);
    return row;
  }

  /** @param {HTMLElement} row @param {Cue} cue */
  #addButtons(row, cue) {
    const [edit, undo] = row.querySelectorAll("button");
    const seen = cue.correction;
    edit.textContent = cue.deleted ? "Restore" : "Edit";
    edit.setAttribute("aria-label", `${edit.textContent}: ${cue.text}`);
    edit.hidden = this.#editors.has(cue);
    edit.addEventListener("click", () => (cue.deleted ? this.#change(cue, { deleted: false }, seen) : this.#edit(cue)));
    if (!cue.isSetAside || cue.deleted || edit.hidden) return undo.remove();
    undo.textContent = `Bring back: ${seen.text}`;
    undo.addEventListener("click", () => this.#change(cue, { checked: true }, seen));
  }

  #change = reporting(
    /** @type {(...given: Parameters<Saver>) => Promise<void>} */
    async (cue, changes, seen) => {
      const isSaved = await this.save(cue, changes, seen);
      this.#close(cue);
      if (!isSaved) throw new Error(`Not saved: meanwhile, someone else ${whatWasDone(cue.correction)}`);
    },
  );

  /** @param {Cue} cue */
  #edit(cue) {
    this.#editors.set(cue, editorOf(cue, this.save, () => this.#close(cue)));
    this.redraw(cue);
    this.onEdit(cue);
    this.#editors.get(cue).scrollIntoView({ block: "nearest" });
    this.#editors.get(cue).elements.text.focus();
  }

  /** @param {Cue} cue */
  #close(cue) {
    this.#editors.delete(cue);
    this.redraw(cue);
    this.onClose(cue);
  }
}

/** @param {Listing} listing @param {number} page @param {number} pages */
function showCounts({ found, total, videos }, page, pages) {
  const all = counted(total, "description");
  const isSearch = found !== null;
  const ofVideos = videos > 1 ? ` of ${counted(videos, "video")}` : "";
  const hits = found ? `Found ${found.toLocaleString("en")} of ${all}` : `Nothing fits, among ${all}`;
  document.querySelector("main").hidden = !videos;
  byId("found").textContent = isSearch ? hits : all + ofVideos;
  byId("order").options[0].text = isSearch ? "Best match first" : "In order";
  byId("pages").hidden = pages < 2;
  byId("page").textContent = `Page ${page + 1} of ${pages}`;
  byId("earlier").disabled = page === 0;
  byId("later").disabled = page >= pages - 1;
}

/** @param {number} count */
function countChecked(count) {
  Object.assign(byId("download-checked"), { textContent: `Only those you saved (${count})`, disabled: !count });
}
