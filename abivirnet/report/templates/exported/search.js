// Ranks cues by their text, by the keywords that match their frames, and by their files' names.

const STOP_WORDS = new Set(
  `a an the some this that is are was were be being of in on at to with and or for from by into as there it its his
  her their who which`.split(/\s+/),
);
// What a match counts for, beside one in the model's text.
const WEIGHTS = {
  checkedText: 3,
  bestKeyword: 2,
  halfAfter: 10, // keywords
  phrase: 1, // on top of its words
  wordOfPhrase: 0.3,
  allWords: 1, // the power of the number of typed words that a cue has
  related: 0.4,
  sameForm: 0.3, // on top of the stem, which is one for "animal" and "animation"
};

const KEYWORDS_SHOWN = 3;
const VIDEO_EXTENSION = /\.(mp4|m4v|mov|mkv|avi|webm|mpe?g|m?ts|wmv)\s*$/i;

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
/** @param {string} text */
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize("NFC").toLowerCase();
/** @param {string} text */
const isSpaced = (text) => !/[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]/.test(text);
const stems = new Map();

// Of a word, or of each word of a phrase.
/** @param {string} word @returns {string} */
function stemOf(word) {
  if (!stems.has(word)) stems.set(word, word.split(" ").map(stemmer).join(" "));
  return stems.get(word);
}

/** @param {string} text */
function wordsOf(text) {
  const apart = folded(text).replace(/(?<=\p{L})(?=\d)|(?<=\d)(?=\p{L})/gu, " ");
  const runs = apart.replace(/['\u2019]s\b/g, "").match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const words = runs.flatMap((run) => (isSpaced(run) ? run : [...segmenter.segment(run)].map((part) => part.segment)));
  return words.filter((word) => !STOP_WORDS.has(word));
}

// One letter or digit finds nothing beside other words, since most names have it. It only ranks what they find.
/** @param {string} word */
const isSlight = (word) => /^[a-z\d]$/.test(word);

// Without those that a person has struck out of its text.
/** @param {Cue} cue */
function keywordsOf(cue) {
  const keywords = cue.original.keywords ?? [];
  if (cue.text === cue.original.text) return keywords;
  const kept = wordsOf(cue.text).map(stemOf);
  const struck = wordsOf(cue.original.text).map(stemOf).filter((stem) => !kept.includes(stem));
  return keywords.filter((keyword) => !stemOf(keyword).split(" ").some((stem) => struck.includes(stem)));
}

// The keywords that the search looked for, and that the text does not say.
/** @param {Cue} cue @param {Set<string>} looked */
function looksLike(cue, looked) {
  const said = wordsOf(cue.text).map(stemOf);
  /** @param {string} stem */
  const isNews = (stem) => looked.has(stem) && !stem.split(" ").some((part) => said.includes(part));
  const seen = keywordsOf(cue).filter((keyword) => isNews(stemOf(keyword)));
  return seen.length ? `Looks like: ${seen.slice(0, KEYWORDS_SHOWN).join(", ")}` : "";
}

/** @type {<Item>(lists: Map<string, Item[]>, key: string) => Item[]} */
function listUnder(lists, key) {
  if (!lists.has(key)) lists.set(key, []);
  return lists.get(key);
}

/** @param {Scores} scores @param {number} factor */
const scaled = (scores, factor) => new Map([...scores].map(([cue, score]) => [cue, factor * score]));
/** @param {Scores} total @param {Scores} scores */
const addScores = (total, scores) => scores.forEach((score, cue) => total.set(cue, (total.get(cue) ?? 0) + score));

class CueSearch {
  #cues;
  /** @type {Map<string, string[]>} */ #related = new Map(); // a stem to stems
  /** @type {Map<string, { cue: Cue, place: number }[]>} */
  #seen = new Map(); // a keyword's stem to the cues that have it, each with its place among their keywords
  /** @type {Map<string, string[]>} */ #phrases = new Map(); // a stem to the keywords' phrases that have it
  /** @type {Map<Video, string[]>} */ #names = new Map(); // a video to the stems in its name
  // It holds each word's stem, and the word as it is spelled after a "=".
  #texts = new MiniSearch({
    fields: ["text"],
    extractField: (cue, field) => (field === "id" ? cue : cue.text),
    tokenize: wordsOf,
    processTerm: (word) => [stemOf(word), `=${word}`],
    searchOptions: { tokenize: (term) => [term], processTerm: (term) => term },
  });

  /** @param {Cue[]} cues @param {Record<string, string>} related */
  constructor(cues, related) {
    this.#cues = cues;
    this.#texts.addAll(cues);
    for (const [word, others] of Object.entries(related)) {
      listUnder(this.#related, stemOf(word)).push(...others.split(" "));
    }
    for (const cue of cues) {
      const places = { word: 0, phrase: 0 };
      for (const keyword of keywordsOf(cue)) {
        const place = places[keyword.includes(" ") ? "phrase" : "word"]++;
        listUnder(this.#seen, stemOf(keyword)).push({ cue, place });
      }
    }
    for (const video of new Set(cues.map((cue) => cue.video))) {
      const name = withoutExtension(video.name);
      const apart = name.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ");
      this.#names.set(video, wordsOf(`${name} ${apart}`).map(stemOf));
    }
    for (const phrase of [...this.#seen.keys()].filter((stem) => stem.includes(" "))) {
      for (const stem of phrase.split(" ")) listUnder(this.#phrases, stem).push(phrase);
    }
  }

  // The cues that have any of the words, best first, and the stems that were looked for. Null for no words.
  /** @param {string} query */
  find(query) {
    const typed = [...new Set(wordsOf(query.replace(VIDEO_EXTENSION, "")))];
    if (!typed.length) return null;
    const words = typed.every(isSlight) ? typed : typed.filter((word) => !isSlight(word));
    /** @type {Scores} */ const scores = new Map();
    /** @type {Scores} */ const matches = new Map();
    const wanted = words.map((word) => this.#stemsFor(word));
    words.forEach((word, place) => {
      const ofWord = this.#byMeaning(word, wanted[place]);
      addScores(ofWord, this.#byName(word));
      addScores(scores, ofWord);
      for (const cue of ofWord.keys()) matches.set(cue, (matches.get(cue) ?? 0) + 1);
      if (place) addScores(scores, this.#byPhrase(`${words[place - 1]} ${word}`));
    });
    for (const [cue, count] of matches) scores.set(cue, scores.get(cue) * count ** WEIGHTS.allWords);
    for (const word of typed.filter(isSlight)) {
      for (const [cue, score] of this.#byName(word)) if (scores.has(cue)) scores.set(cue, scores.get(cue) + score);
    }
    const cues = [...scores.keys()].sort((one, other) => scores.get(other) - scores.get(one));
    const looked = wanted.flatMap(({ meant, related }) => [...meant, ...related, ...this.#phrasesWith(meant)]);
    return { cues, stems: new Set(looked) };
  }

  // Only a word that finds nothing may be half typed. So "cat" does not find "catching".
  /** @param {string} word */
  #stemsFor(word) {
    const stem = stemOf(word);
    const related = this.#related.get(stem)?.map(stemOf) ?? [];
    const isKeyword = this.#seen.has(stem) || this.#phrases.has(stem);
    if (isKeyword || related.length || this.#texts.search(stem).length) return { meant: [stem], related };
    const said = this.#texts.search(`=${word}`, { prefix: true }).flatMap((hit) => hit.terms);
    const seen = [...this.#seen.keys()].filter((other) => word.length > 2 && other.startsWith(word));
    return { meant: [...new Set([...said.map((term) => stemOf(term.slice(1))), ...seen])], related };
  }

  // Every match is weighed by the rarity of the typed word, so that a related one gains nothing by being rarer.
  /** @param {string} word @param {Record<"meant" | "related", string[]>} wanted */
  #byMeaning(word, { meant, related }) {
    /** @type {Scores} */ const best = new Map();
    /** @param {string} stem @param {number} weight */
    const keepBest = (stem, weight) => {
      for (const [cue, strength] of this.#strengths(stem)) {
        best.set(cue, Math.max(best.get(cue) ?? 0, weight * strength));
      }
    };
    for (const stem of meant) keepBest(stem, 1);
    const rarity = this.#rarity(best.size);
    for (const hit of this.#texts.search(`=${word}`)) best.set(hit.id, best.get(hit.id) + WEIGHTS.sameForm);
    for (const stem of related) keepBest(stem, WEIGHTS.related);
    for (const phrase of this.#phrasesWith(meant)) keepBest(phrase, WEIGHTS.wordOfPhrase);
    return scaled(best, rarity);
  }

  /** @param {string[]} meant */
  #phrasesWith(meant) {
    return meant.flatMap((stem) => this.#phrases.get(stem) ?? []);
  }

  /** @param {string} phrase */
  #byPhrase(phrase) {
    const strengths = this.#strengths(stemOf(phrase));
    return scaled(strengths, WEIGHTS.phrase * this.#rarity(strengths.size));
  }

  // How surely each cue shows it.
  /** @param {string} stem */
  #strengths(stem) {
    /** @type {Scores} */ const strengths = new Map();
    for (const { cue, place } of this.#seen.get(stem) ?? []) {
      if (!strengths.has(cue)) strengths.set(cue, WEIGHTS.bestKeyword / (1 + place / WEIGHTS.halfAfter));
    }
    const said = stem.includes(" ") ? [] : this.#texts.search(stem);
    /** @param {Cue} cue */
    const trust = (cue) => (cue.checked ? WEIGHTS.checkedText : 1);
    addScores(strengths, new Map(said.map((hit) => [hit.id, (trust(hit.id) * hit.score) / said[0].score])));
    return strengths;
  }

  /** @param {string} word */
  #byName(word) {
    const named = this.#cues.filter((cue) => this.#names.get(cue.video).includes(stemOf(word)));
    return new Map(named.map((cue) => [cue, this.#rarity(named.length)]));
  }

  // BM25's inverse document frequency.
  /** @param {number} matches */
  #rarity(matches) {
    return Math.log(1 + (this.#cues.length - matches + 0.5) / (matches + 0.5));
  }
}
