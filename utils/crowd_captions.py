"""People's captions for the bundled model: spelt right, and sorted whole into its styles. None is cut or reworded."""

import gzip
import json
import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from abivirnet.base.tokens import tokenize

Captions = dict[str, list[str]]

MSRVTT_CAPTIONS = "msrvtt/train_val_videodatainfo.json"
MSRVTT_FEATURES = "msrvtt/siglip_train_val.npz"

_SAYS_WHAT_HAPPENS = re.compile(r"(a|an|two|three|some|people|several) .*\b(is|are) \w+ing\b")
_CANNOT_BE_SEEN = re.compile(r"\b(about|something|someone|video|clip|shown|showing|being|explaining|describing|song)\b")
_SHORT_WORDS = range(6, 12)
_DETAILED_WORDS = range(14, 27)
_USUAL_PAIRS_OF_DETAILED = 0.9


def picture_captions(data: Path, name: str) -> Captions:
    return read_packed(data / f"pictures/{name}_captions.json.gz")


def read_packed(path: Path) -> Captions:
    return json.loads(gzip.decompress(path.read_bytes()))


class CrowdEnglish:
    """Judges people's sentences by the teacher's, which are grammatical and say only what can be seen."""

    def __init__(self, taught: Iterable[str], crowd: Iterable[str]) -> None:
        from spellchecker import SpellChecker

        sentences = list(map(tokenize, taught))
        self._counts = Counter(word for words in sentences for word in words)
        self._pairs = {pair for words in sentences for pair in pairwise(["", *words, ""])}
        dictionary = SpellChecker()
        self._spellings = {}
        for word in dictionary.unknown({word for text in crowd for word in tokenize(text)} - self._counts.keys()):
            meant = sorted(dictionary.edit_distance_1(word) & self._counts.keys())
            if len(word) > 4 and meant:  # a shorter word is one letter from too many
                self._spellings[word] = max(meant, key=self._counts.__getitem__)

    def spelt(self, text: str) -> str:
        words = [self._spellings.get(word, word) for word in tokenize(text)]
        return " ".join(words).rstrip(" .")

    def is_short(self, text: str) -> bool:
        is_plain = len(text.split()) in _SHORT_WORDS and _SAYS_WHAT_HAPPENS.match(text)
        return bool(is_plain) and self._usual_share(text) == 1

    def is_detailed(self, text: str) -> bool:
        return len(text.split()) in _DETAILED_WORDS and self._usual_share(text) >= _USUAL_PAIRS_OF_DETAILED

    def _usual_share(self, text: str) -> float:
        """Of its pairs of words, those that the teacher has too."""
        words = text.split()
        if _CANNOT_BE_SEEN.search(text) or not self._counts.keys() >= set(words):
            return 0
        pairs = list(pairwise(["", *words, ""]))
        return sum(pair in self._pairs for pair in pairs) / len(pairs)
