// What all the page's scripts use.

const byId = (id) => document.getElementById(id);
const copyOf = (template) => byId(template).content.firstElementChild.cloneNode(true);
const oneLine = (text) => text.toWellFormed().replace(/[\s\x1c-\x1f\x85]+/g, " ").trim();
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// With no text, it is hidden.
function say(element, text) {
  element.textContent = text;
  element.hidden = !text;
}
