// What all the page's scripts use.

// If a page uses localStorage or listens to it too early, Chromium can give it one that is empty and loses every write
// (`DOMStorageContextWrapper::IsRequestValid`). Once the browser has answered any question, it knows the page.
// @ts-expect-error: the page runs these files as one module, but tsc shares names only between plain scripts.
await navigator.permissions?.query({ name: "persistent-storage" }).catch(() => {});

/** @type {<Id extends keyof Elements>(id: Id) => Elements[Id]} */
const byId = (id) => document.getElementById(id);
/** @template {keyof Templates} Id @param {Id} template */
const copyOf = (template) => /** @type {Templates[Id]} */ (byId(template).content.firstElementChild.cloneNode(true));
const PYTHON_SPACES = "\x1c-\x1f\x85"; // what str.split takes for a space, and \s does not
/** @param {string} text */
const oneLine = (text) => text.toWellFormed().replace(new RegExp(`[\\s${PYTHON_SPACES}]+`, "g"), " ").trim();
/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// With no text, it is hidden.
/** @param {HTMLElement} element @param {string} text */
function say(element, text) {
  element.textContent = text;
  element.hidden = !text;
}
