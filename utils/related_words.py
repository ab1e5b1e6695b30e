"""Which words a search for a word should also find."""

from collections import defaultdict
from itertools import permutations

import numpy as np
from nltk.stem import PorterStemmer
from wordnet import Sense, WordNet

_LEAST_LIKENESS = 0.35
_LEAST_LIKENESS_BY_DEFINITION = 0.55
_MOST_RELATED = 10
# Keywords leave people out, so that nobody's age or sex is guessed.
_PEOPLE = "man men guy", "woman women lady", "child children kid", "person people someone"


def related_words(words: list[str], embeddings: np.ndarray, wordnet: WordNet) -> dict[str, str]:
    """Each word's synonyms, its kinds, what it is a kind of and what defines it, where SigLIP finds the two alike.

    SigLIP alone would relate "man" to "woman", and WordNet alone "dog" to "frump".
    """
    directions = embeddings - embeddings.mean(axis=0)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    senses = [wordnet.senses(word) for word in words]
    names: defaultdict[Sense, set[int]] = defaultdict(set)
    kinds: defaultdict[Sense, set[int]] = defaultdict(set)
    for place, meant in enumerate(senses):
        for sense in meant:
            names[sense].add(place)
        for sense in (broader := wordnet.broader(meant)) | wordnet.broader(broader):
            kinds[sense].add(place)
    places = {word: place for place, word in enumerate(words)}
    defines: defaultdict[int, set[int]] = defaultdict(set)  # both ways: a kitten is a "young domestic cat"
    for place, word in enumerate(words):
        for other in (places[one] for one in wordnet.defining_words(word) if one in places):
            if directions[place] @ directions[other] >= _LEAST_LIKENESS_BY_DEFINITION:
                defines[place].add(other)
                defines[other].add(place)
    related = _other_forms(words, wordnet)
    for place, meant in enumerate(senses):
        others = {other for sense in meant | wordnet.broader(meant) for other in names[sense]}
        others |= {other for sense in meant for other in kinds[sense]} | defines[place]
        likeness = {other: directions[place] @ directions[other] for other in others - {place}}
        alike = sorted(other for other in likeness if likeness[other] >= _LEAST_LIKENESS)  # the commonest first
        related[words[place]] += [words[other] for other in alike[:_MOST_RELATED]]
    return {word: " ".join(dict.fromkeys(others)) for word, others in sorted(related.items()) if others}


def _other_forms(words: list[str], wordnet: WordNet) -> defaultdict[str, list[str]]:
    """Those that a stemmer misses."""
    stem = PorterStemmer().stem
    stems = set(map(stem, words))
    irregular = [pair for pair in wordnet.irregular_forms() if pair[0].isalpha() and stem(pair[1]) in stems]
    forms = defaultdict(list)
    for group in [*map(str.split, _PEOPLE), *irregular]:
        for word, other in permutations(group, 2):
            if stem(word) != stem(other):
                forms[word].append(other)
    return forms
