// Corrections that were made elsewhere: in a file, in another tab, or on an earlier page.

const CORRECTIONS_FORMAT = 1;
const MOST_CORRECTIONS_BYTES = 100e6;

/** @param {CorrectedCue[]} corrections */
function downloadCorrections(corrections) {
  download("corrections.json", [JSON.stringify({ format_version: CORRECTIONS_FORMAT, corrections }, null, 1)]);
}

/** @param {File} file @returns {Promise<CorrectedCue[]>} */
async function readCorrections(file) {
  const text = file.size > MOST_CORRECTIONS_BYTES ? "" : await file.text();
  const content = await new Response(text).json().catch(() => ({}));
  if (content?.format_version > CORRECTIONS_FORMAT) throw new Error(`${file.name} is from a later release. Upgrade abivirnet.`);
  if (Array.isArray(content?.corrections) && content.corrections.every(isCorrectedCue)) return content.corrections;
  throw new Error(`${file.name} is damaged, or is not a file that "Save corrections" wrote.`);
}

// Where one differs from a correction that its author had not seen, the user is asked. Returns them by outcome.
/** @param {Collection} collection @param {CorrectedCue[]} entries @param {() => unknown} onChange */
async function takeCorrections(collection, entries, onChange) {
  const answers = entries.length ? await collection.take(entries) : [];
  answers.forEach(({ outcome, correction }, place) => {
    if (outcome === "conflict") askWhich(collection, entries[place], correction, onChange);
  });
  const byOutcome = Object.groupBy(entries, (_, place) => answers[place].outcome);
  if (byOutcome.shortened) {
    notify("shortened", `Corrections that ran past the end of ${namesOf(byOutcome.shortened)} now end with it.`);
  }
  if (byOutcome["past the end"]) {
    notify("past", `Corrections that start after the end of ${namesOf(byOutcome["past the end"])} were left out.`);
  }
  if (byOutcome.saved || byOutcome.shortened) await onChange();
  return byOutcome;
}

/** @param {CorrectedCue[]} entries */
const namesOf = (entries) => someOf(entries.map((entry) => entry.video));

/** @param {Collection} collection @param {CorrectedCue} entry @param {Correction} ours @param {() => unknown} onChange */
function askWhich(collection, entry, ours, onChange) {
  const theirs = entry.correction;
  const id = `conflict ${entry.key} ${entry.original.start} ${theirs.saved.at(-1)}`;
  /** @param {Correction} chosen */
  const choose = async (chosen) => {
    await takeCorrections(collection, [{ ...entry, correction: nextVersion(chosen, ours, theirs) }], onChange);
    dismiss(id);
  };
  const text = `A cue of ${entry.video} has two corrections. The one here ${whatWasDone(ours)} The other ${whatWasDone(theirs)}`;
  notify(id, text, { "Keep this one": () => choose(ours), "Use the other": () => choose(theirs) });
}
