// Sends videos to the library, one at a time, and shows how the server is getting on with them.

const MOST_BYTES = Number(byId("upload").dataset.mostBytes);

class Uploads {
  sending = 0;
  #queue = Promise.resolve();
  #count = 0;
  /** @type {Set<string>} */ #shown = new Set(); // the notices of the server's uploads

  /** @param {() => Promise<void>} onChange @param {(name: string) => unknown} onShow */
  constructor(onChange, onShow) {
    this.onChange = onChange;
    this.onShow = onShow;
  }

  /** @param {File} file @param {string} id */
  add(file, id = `sending ${this.#count++}`) {
    const cancelling = new AbortController();
    /** @param {string} cause */
    const fail = (cause) =>
      notify(id, `${file.name}: ${cause}`, { Retry: () => this.add(file, id), Remove: () => dismiss(id) });
    /** @param {number} share */
    const report = (share) => notify(id, `Sending ${file.name}`, { Cancel: () => cancelling.abort() }, share);
    cancelling.signal.addEventListener("abort", () => fail("Cancelled."));
    report(0);
    this.sending++;
    this.#queue = this.#queue.then(async () => {
      try {
        if (cancelling.signal.aborted) return;
        await send(file, cancelling.signal, report);
        await reporting(this.onChange)();
        dismiss(id);
      } catch (error) {
        if (!cancelling.signal.aborted) fail(/** @type {Error} */ (error).message);
      } finally {
        this.sending--;
      }
    });
  }

  /** @param {Upload[]} uploads */
  show(uploads) {
    const before = this.#shown;
    this.#shown = new Set();
    const ready = uploads.filter((upload) => upload.state === "done" && !upload.detail);
    for (const upload of uploads.filter((one) => !ready.includes(one))) this.#showOne(upload);
    if (ready.length) this.#showDone("ready", `Ready: ${someOf(ready.map((upload) => upload.name))}`, ready);
    for (const id of before) if (!this.#shown.has(id)) dismiss(id);
  }

  /** @param {Upload} upload */
  #showOne(upload) {
    const { name, state, detail, share } = upload;
    const id = `upload ${upload.id}`;
    /** @param {string} step */
    const asking = (step) => () => ask(`uploads/${upload.id}/${step}`, "PUT").then(this.onChange);
    if (state === "done") return this.#showDone(id, `${name}: ${detail}`, [upload]);
    this.#shown.add(id);
    if (state !== "waiting") {
      const actions = { Retry: asking("retry"), Remove: () => this.#forget([upload]) };
      return notify(id, `${name}: ${detail || "Cancelled."}`, actions);
    }
    notify(id, share === null ? `${name} is waiting` : `Describing ${name}`, { Cancel: asking("cancel") }, share ?? NaN);
  }

  /** @param {string} id @param {string} text @param {Upload[]} uploads */
  #showDone(id, text, uploads) {
    const show = async () => {
      await this.onShow(uploads.at(-1).video ?? uploads.at(-1).name);
      await this.#forget(uploads);
    };
    this.#shown.add(id);
    notify(id, text, { Show: show, Dismiss: () => this.#forget(uploads) });
  }

  /** @param {Upload[]} uploads */
  async #forget(uploads) {
    for (const upload of uploads) await ask(`uploads/${upload.id}`, "DELETE");
    await this.onChange();
  }
}

// Unlike fetch, this tells how much has been sent.
/** @param {File} file @param {AbortSignal} signal @param {(share: number) => void} report */
async function send(file, signal, report) {
  if (file.size > MOST_BYTES) throw new Error(`It is over the limit of ${MOST_BYTES / 1e6} MB. Choose a smaller one.`);
  const form = new FormData();
  form.append("video", file);
  const request = new XMLHttpRequest();
  request.open("POST", "library/uploads");
  request.responseType = "json";
  request.upload.addEventListener("progress", ({ loaded, total }) => report(loaded / total));
  signal.addEventListener("abort", () => request.abort());
  request.send(form);
  await new Promise((done) => request.addEventListener("loadend", done));
  if (!request.status) throw new Error("It could not be sent. Check that it is a file, and that the server is running.");
  if (request.status >= 400) throw new Error(request.response?.detail ?? `The server answered with status ${request.status}.`);
}
