// Ranks cues by their text, by the keywords that match their frames, and by their files' names.

const STOP_WORDS = new Set(
  `a an the some this that is are was were be being of in on at to with and or for from by into as there it its his
  her their who which`.split(/\s+/),
);
const WEIGHTS = {
  text: 1,
  name: 1,
  bestKeyword: 2,
  halfAfter: 6, // keywords
  related: 0.4,
  sameForm: 0.3, // besides the stem, which is one for "animal" and "animation"
};

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize("NFC").toLowerCase();
const isSpaced = (text) => !/[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]/.test(text);
const stems = new Map();

function stemOf(word) {
  if (!stems.has(word)) stems.set(word, stemmer(word));
  return stems.get(word);
}

function wordsOf(text) {
  const runs = folded(text).replace(/['\u2019]s\b/g, "").match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const words = runs.flatMap((run) => (isSpaced(run) ? run : [...segmenter.segment(run)].map((part) => part.segment)));
  return words.filter((word) => !STOP_WORDS.has(word));
}

// Its stems, and its words as they are spelled after a "=", each with how surely the cue shows it.
function weighedTerms(cue) {
  const weights = new Map();
  const add = (word, weight) => {
    for (const term of [stemOf(word), `=${word}`]) weights.set(term, (weights.get(term) ?? 0) + weight);
  };
  for (const word of new Set(wordsOf(cue.text))) add(word, WEIGHTS.text);
  cue.original.keywords?.forEach((word, place) => add(word, WEIGHTS.bestKeyword / (1 + place / WEIGHTS.halfAfter)));
  return weights;
}

class CueSearch {
  #cues = new Map(); // to each one's weighed terms
  #related = new Map(); // by stem
  #index = new MiniSearch({
    fields: ["terms"],
    extractField: (cue, field) => (field === "id" ? cue : [...this.#cues.get(cue).keys()].join(" ")),
    tokenize: (terms) => terms.split(" "),
    processTerm: (term) => term,
    searchOptions: { bm25: { k: 1, b: 0, d: 0 }, boostDocument: (cue, term) => this.#cues.get(cue).get(term) },
  });

  constructor(cues, related) {
    for (const [word, others] of Object.entries(related)) {
      this.#related.set(stemOf(word), [...(this.#related.get(stemOf(word)) ?? []), ...others.split(" ")]);
    }
    for (const cue of cues) this.update(cue);
  }

  update(cue) {
    if (this.#cues.has(cue)) this.#index.remove(cue);
    this.#cues.set(cue, weighedTerms(cue));
    this.#index.add(cue);
  }

  // The cues that have any of the words, best first, and the keywords that they were found by. Null for no words.
  find(query) {
    const words = [...new Set(wordsOf(query))];
    if (!words.length) return null;
    const scores = new Map();
    const found = new Set();
    for (const word of words) {
      for (const hits of [this.#byMeaning(word, found), this.#byName(word)]) {
        for (const [cue, score] of hits) scores.set(cue, (scores.get(cue) ?? 0) + score);
      }
    }
    const cues = [...scores.keys()].sort((one, other) => scores.get(other) - scores.get(one));
    return { cues, isFound: (word) => found.has(stemOf(word)) || found.has(`=${word}`) };
  }

  // Adds the terms that it matches to `found`.
  #byMeaning(word, found) {
    const look = (term, options) => {
      const hits = this.#index.search(term, options);
      for (const match of hits.flatMap((hit) => hit.terms)) found.add(match);
      return hits;
    };
    const whole = look(stemOf(word));
    // Only a word that finds nothing may be half typed. So "cat" does not find "catching".
    const direct = whole.length ? whole : look(`=${word}`, { prefix: true });
    const scores = new Map(direct.map((hit) => [hit.id, hit.score]));
    for (const hit of look(`=${word}`)) scores.set(hit.id, scores.get(hit.id) * (1 + WEIGHTS.sameForm));
    const best = whole[0]?.score ?? Infinity; // a related word never counts for more by being rarer
    for (const hit of (this.#related.get(stemOf(word)) ?? []).flatMap((other) => look(stemOf(other)))) {
      scores.set(hit.id, Math.max(scores.get(hit.id) ?? 0, WEIGHTS.related * Math.min(hit.score, best)));
    }
    return scores;
  }

  // Any part of a name counts, and a whole word of it for more.
  #byName(word) {
    const named = [...this.#cues.keys()].filter(({ video }) => (video.foldedName ??= folded(video.name)).includes(word));
    const rarity = Math.log(1 + (this.#cues.size - named.length + 0.5) / (named.length + 0.5));
    const whole = new RegExp(`(?<!\\p{L})${word}s?(?!\\p{L})`, "u");
    return named.map((cue) => [cue, rarity * WEIGHTS.name * (whole.test(cue.video.foldedName) ? 1 : 0.2)]);
  }
}
