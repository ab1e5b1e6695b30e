"""The words and two-word phrases that people have used to say what clips and pictures show."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from crowd_captions import Captions
from nltk.stem import PorterStemmer
from wordnet import WordNet

from abivirnet.metrics.content_words import content_words

# Of clips or pictures. What WordNet lacks may be a slip, so it needs more.
_LEAST_USES_IN_WORDNET = 2
_LEAST_USES = 3
_DETERMINERS = frozenset({"a", "an", "the", "some", "his", "her", "their"})


class Terms:
    """Each is known by its commonest form. `counts` has WordNet's words first."""

    def __init__(self, sources: Sequence[Captions], wordnet: WordNet) -> None:
        self._lemmas = cache(wordnet.lemmas)
        self._names_something = cache(content_words)
        described = (texts for source in sources for texts in source.values())
        uses = Counter(term for texts in described for term in {one for text in texts for one in self._terms(text)})
        stem = cache(PorterStemmer().stem)
        forms: dict[tuple[str, ...], str] = {}
        self._form_of: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        for term in sorted(uses, key=lambda term: (not self._lemmas(term), -uses[term], term)):
            lemmas = self._lemmas(term).values()
            if uses[term] >= (_LEAST_USES_IN_WORDNET if lemmas else _LEAST_USES):
                kind = min(lemmas, key=len, default=""), *map(stem, term.split())
                self._form_of[term] = forms.setdefault(kind, term)
                self.counts[self._form_of[term]] += uses[term]
        self.in_wordnet = [term for term in self.counts if self._lemmas(term)]

    def shares(self, described: Sequence[list[str]]) -> np.ndarray:
        """`(clips, terms)`: the share of a clip's captions that have the term."""
        places = {term: place for place, term in enumerate(self.counts)}
        shares = np.zeros((len(described), len(places)), "float32")
        for row, texts in zip(shares, described, strict=True):
            for text in texts:
                used = [places[self._form_of[term]] for term in self._terms(text) if term in self._form_of]
                row[used] += 1 / len(texts)
        return shares

    def _terms(self, text: str) -> Iterator[str]:
        """Words, compounds such as "ice cream", and actions such as "riding horse"."""
        words = [word for word in re.findall(r"[a-z]+", text.lower()) if word not in _DETERMINERS]
        yield from (word for word in words if len(word) > 2 and self._names_something(word))
        for first, second in pairwise(words):
            if self._names_something(first) and self._names_something(second):
                is_verb = first.endswith("ing") and "verb" in self._lemmas(first)
                is_thing = "noun" in self._lemmas(second) and "adj" not in self._lemmas(second)
                if (is_verb and is_thing) or self._lemmas(f"{first}_{second}"):
                    yield f"{first} {second}"
