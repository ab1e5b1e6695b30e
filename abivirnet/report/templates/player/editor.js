// The form that corrects one cue.

/** @param {Spoken} typed @param {Video} video @returns {[Field, string] | null} */
function faultOf({ text, start, end }, video) {
  const itsEnd = `The video ends at ${clock(video.seconds)}.`;
  if (!text) return ["text", "Type a description, or delete this one."];
  if (Number.isNaN(start)) return ["start", "Type the start as seconds or as a time, such as 62.5 or 1:02.5."];
  if (Number.isNaN(end)) return ["end", "Type the end as seconds or as a time, such as 62.5 or 1:02.5."];
  if (start >= video.seconds) return ["start", `${itsEnd} Start before that.`];
  if (end > video.seconds) return ["end", `${itsEnd} End at or before that.`];
  if (end <= start) return ["end", "The end must come after the start."];
  return null;
}

// It stays open, with what was typed, until `save` has succeeded.
/** @param {Cue} cue @param {Saver} save @param {() => void} close */
function editorOf(cue, save, close) {
  const form = copyOf("editor");
  const fields = form.elements;
  let seen = cue.correction;
  let isSaving = false;

  /** @param {string} message */
  function complain(message) {
    say(form.querySelector(".notice"), message);
    form.querySelector(".notice").scrollIntoView({ block: "nearest" });
  }

  /** @param {Partial<Correction>} changes */
  async function finish(changes) {
    if (isSaving) return;
    isSaving = true;
    try {
      if (await save(cue, changes, seen)) return close();
      seen = cue.correction;
      complain(`Not saved: meanwhile, someone else ${whatWasDone(seen)} Do it again to replace that, or cancel.`);
    } catch (error) {
      complain(`Not saved. ${/** @type {Error} */ (error).message}`);
    } finally {
      isSaving = false;
    }
  }

  fields.text.defaultValue = cue.text;
  fields.start.defaultValue = clock(cue.start);
  fields.end.defaultValue = clock(cue.end);
  fields.discard.hidden = !cue.checked;
  fields.cancel.addEventListener("click", close);
  fields.delete.addEventListener("click", () => finish({ deleted: true }));
  fields.discard.addEventListener("click", () => finish({ checked: false }));
  form.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape") close();
    if (event.key === "Enter" && event.target === fields.text) {
      event.preventDefault();
      form.requestSubmit();
    }
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const [start, end] = [fields.start, fields.end].map((field) => parseTime(field.value));
    const typed = { text: oneLine(fields.text.value), start, end };
    const fault = faultOf(typed, cue.video);
    if (!fault) return finish({ ...typed, checked: true, deleted: false });
    const [field, message] = fault;
    fields[field].focus();
    complain(message);
  });
  return form;
}

/** @param {Correction} correction */
function whatWasDone({ start, end, text, checked, deleted }) {
  if (deleted) return "deleted it.";
  return checked ? `made it "${text}" (${clock(start)} to ${clock(end)}).` : "restored the model's.";
}

/** @param {Editor} form */
const hasUnsavedText = ({ elements: { text, start, end } }) =>
  [text, start, end].some((field) => field.value !== field.defaultValue);
