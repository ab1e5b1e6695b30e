// Messages that stay at the foot of the screen, each until it is dealt with.

/** @type {Map<string, HTMLElement>} */
const notices = new Map();

/** @param {string} id */
function dismiss(id) {
  const hadFocus = notices.get(id)?.contains(document.activeElement);
  notices.get(id)?.remove();
  notices.delete(id);
  if (hadFocus) byId("found").focus({ preventScroll: true });
}

// It takes the place of any with the same id. `share` adds a progress bar, which NaN leaves open.
/** @param {string} id @param {string} text @param {Actions} actions @param {number} [share] */
function notify(id, text, actions = { Dismiss: () => dismiss(id) }, share) {
  if (!notices.has(id)) {
    notices.set(id, byId("notices").appendChild(copyOf("notice")));
    byId("notices").scrollTop = byId("notices").scrollHeight;
  }
  const notice = notices.get(id);
  const message = notice.querySelector("span");
  if (message.textContent !== text) message.textContent = text;
  showShare(notice.querySelector("progress"), share);
  showActions(notice, actions);
}

/** @param {HTMLProgressElement} bar @param {number} [share] */
function showShare(bar, share) {
  bar.hidden = share === undefined;
  if (Number.isFinite(share)) bar.value = share;
  else bar.removeAttribute("value");
}

// Its buttons are used again, so that one that has the focus keeps it.
/** @param {HTMLElement} notice @param {Actions} actions */
function showActions(notice, actions) {
  const unused = Object.entries(actions);
  for (const button of notice.querySelectorAll("button")) {
    const [label, act] = unused.shift() ?? [""];
    say(button, label);
    button.onclick = act && reporting(act);
  }
}

// The same function, which shows why it failed.
/** @type {<Given extends unknown[]>(act: (...given: Given) => unknown) => (...given: Given) => Promise<void>} */
const reporting = (act) => async (...given) => {
  try {
    await act(...given);
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    notify(message, message);
  }
};

/** @param {keyof Elements} id @param {() => unknown} act */
const onClick = (id, act) => byId(id).addEventListener("click", reporting(act));

/** @param {"upload" | "load-corrections"} id @param {(files: File[]) => unknown} act */
function onFiles(id, act) {
  byId(id).addEventListener("change", () => {
    const files = [...byId(id).files];
    byId(id).value = ""; // so that the same one can be chosen again
    if (files.length) act(files);
  });
}
