// The form that corrects one cue.

/** @param {Spoken} typed @param {Video} video @returns {[Field, string] | null} */
function faultOf({ text, start, end }, video) {
  if (!text) return ["text", "Type a description, or delete this one."];
  if (Number.isNaN(start)) return ["start", "Type the start as seconds or as a time, such as 62.5 or 1:02.5."];
  if (Number.isNaN(end)) return ["end", "Type the end as seconds or as a time, such as 62.5 or 1:02.5."];
  if (start >= video.seconds) return ["start", `The video ends at ${exactClock(video.seconds)}. Start before that.`];
  if (end <= start) return ["end", "The end must come after the start."];
  return null;
}

// `finish` is called as it closes, with any function that makes the change.
/** @param {Cue} cue @param {(change?: () => void) => void} finish */
function editorOf(cue, finish) {
  const form = copyOf("editor");
  const fields = form.elements;
  fields.text.defaultValue = cue.text;
  fields.start.defaultValue = exactClock(cue.start);
  fields.end.defaultValue = exactClock(cue.end);
  fields.discard.hidden = !cue.checked;
  fields.cancel.addEventListener("click", () => finish());
  fields.delete.addEventListener("click", () => finish(() => (cue.deleted = true)));
  fields.discard.addEventListener("click", () => finish(() => cue.take(null)));
  form.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape") finish();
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
    if (!fault) return finish(() => cue.save(typed));
    const [field, message] = fault;
    say(form.querySelector(".notice"), message);
    fields[field].focus();
  });
  return form;
}

/** @param {Editor} form */
const hasUnsavedText = ({ elements: { text, start, end } }) =>
  [text, start, end].some((field) => field.value !== field.defaultValue);
