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

/** @param {string[]} names */
function someOf(names) {
  const different = [...new Set(names)];
  return different.slice(0, 3).join(", ") + (different.length > 3 ? ` and ${different.length - 3} more` : "");
}

// So that what takes the focus is scrolled clear of these, which stay in place.
for (const part of ["screen", "notices"]) {
  const element = document.getElementById(part);
  const publish = () => document.documentElement.style.setProperty(`--${part}-height`, `${element.offsetHeight}px`);
  if (element) new ResizeObserver(publish).observe(element);
}
