// The form that corrects one cue.

function faultOf({ text, start, end }) {
  if (!text) return ["text", "Type a description, or delete this one."];
  if (Number.isNaN(start)) return ["start", "Type the start as seconds or as a time, such as 62.5 or 1:02.5."];
  if (Number.isNaN(end)) return ["end", "Type the end as seconds or as a time, such as 62.5 or 1:02.5."];
  if (end <= start) return ["end", "The end must come after the start."];
  return null;
}

// `finish` gets the changes, null to restore the model's cue, or undefined if there are none.
function editorOf(cue, finish) {
  const form = byId("editor").content.firstElementChild.cloneNode(true);
  const fields = form.elements;
  fields.text.value = cue.text;
  fields.start.value = exactClock(cue.start);
  fields.end.value = exactClock(cue.end);
  fields.restore.hidden = !cue.checked;
  fields.cancel.addEventListener("click", () => finish(undefined));
  fields.delete.addEventListener("click", () => finish({ deleted: true }));
  fields.restore.addEventListener("click", () => finish(null));
  form.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape") finish(undefined);
    if (event.key === "Enter" && event.target === fields.text) {
      event.preventDefault();
      form.requestSubmit();
    }
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const changes = { text: oneLine(fields.text.value), start: parseTime(fields.start.value), end: parseTime(fields.end.value) };
    const fault = faultOf(changes);
    if (!fault) return finish(changes);
    const [field, message] = fault;
    Object.assign(form.querySelector(".notice"), { textContent: message, hidden: false });
    fields[field].focus();
  });
  return form;
}
