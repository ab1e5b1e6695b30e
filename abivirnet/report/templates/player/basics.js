// What all the page's scripts use.

// If a page uses localStorage or listens to it too early, Chromium can give it one that is empty and loses every write
// (`DOMStorageContextWrapper::IsRequestValid`). Once the browser has answered any question, it knows the page.
await navigator.permissions?.query({ name: "persistent-storage" }).catch(() => {});

const byId = (id) => document.getElementById(id);
const copyOf = (template) => byId(template).content.firstElementChild.cloneNode(true);
const oneLine = (text) => text.toWellFormed().replace(/[\s\x1c-\x1f\x85]+/g, " ").trim();
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// With no text, it is hidden.
function say(element, text) {
  element.textContent = text;
  element.hidden = !text;
}
