// The front page of `abivirnet serve`: sends videos, one at a time, and adds their cues to the page.

let uploads = Promise.resolve();
let cancelling = new AbortController();

/** @param {File} file @param {string} text */
function remark(file, text) {
  const line = document.createElement("p");
  line.className = "notice";
  line.textContent = `${file.name}: ${text}`;
  byId("remarks").append(line);
}

/** Shows the lines of progress, and returns the last line. @param {Response} response */
async function lastLine(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    text += part.value;
    const lines = text.split("\n");
    text = lines.pop();
    for (const line of lines.map((line) => JSON.parse(line))) {
      if (line.seconds === undefined) return line;
      if (line.length) byId("done").value = line.seconds / line.length;
    }
  }
  return JSON.parse(text);
}

/** @param {File} file @returns {Promise<Answer>} */
async function askServer(file) {
  if (file.size > MOST_BYTES) throw new Error(`It is over the limit of ${MOST_BYTES / 1e6} MB. Choose a smaller one.`);
  const body = new FormData();
  body.append("video", file);
  const { signal } = cancelling;
  const response = await fetch("describe?details=true&progress=true", { method: "POST", body, signal }).catch(() => {
    throw new Error("It could not be sent. Check that it is a file, and that the server is still running.");
  });
  const fault = response.ok ? "The answer broke off." : `The server answered with status ${response.status}.`;
  const answer = await lastLine(response).catch(() => ({ detail: fault }));
  if (answer.detail) throw new Error(answer.detail);
  return answer;
}

/** @param {File} file */
async function describe(file) {
  const key = `${file.size}-${file.lastModified}`;
  const find = () => videos.find((video) => video.name === file.name && video.key === key);
  byId("progress").textContent = `Describing ${file.name}...`;
  byId("done").removeAttribute("value");
  byId("working").hidden = false;
  cancelling = new AbortController();
  try {
    if (!find()) {
      const { cues, warnings, unplayable } = await askServer(file);
      for (const warning of warnings) remark(file, warning);
      addVideos([{ name: file.name, key, url: URL.createObjectURL(file), unplayable, cues }]);
    }
    reveal(find(), firstMoment(find()));
  } catch (error) {
    remark(file, cancelling.signal.aborted ? "Cancelled." : /** @type {Error} */ (error).message);
  }
  byId("progress").textContent = "";
  byId("working").hidden = true;
}

/** @param {File[]} files */
function upload(files) {
  byId("remarks").replaceChildren();
  for (const file of files) uploads = uploads.then(() => describe(file));
}

byId("copy-link").hidden = true; // no one else has these videos
byId("stop").addEventListener("click", () => {
  cancelling.abort();
  byId("upload").focus();
});
byId("upload").addEventListener("change", () => {
  upload([...byId("upload").files]);
  byId("upload").value = "";
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  upload([...event.dataTransfer.files]);
});
