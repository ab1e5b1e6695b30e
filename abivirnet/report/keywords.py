"""The words that best match a cue's frames. With them, a page that has no model finds what the caption left out."""

from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from abivirnet.report.embeddings import unpacked

WORDS_FILE = Path(__file__).with_name("keywords.npz")  # made by utils/build_search_words.py

_WORDS = 60
_PHRASES = 30


class WordTable(NamedTuple):
    """A word's score for an embedding is `embedding @ basis @ vectors * scales + offsets`."""

    words: np.ndarray
    basis: np.ndarray
    vectors: np.ndarray
    scales: np.ndarray
    offsets: np.ndarray


def find_keywords(embedding: bytes) -> list[str]:
    """Words, best first, and then phrases likewise."""
    if not embedding:
        return []
    table = word_table()
    scores = unpacked([embedding])[0] @ table.basis @ table.vectors * table.scales + table.offsets
    ranked = table.words[np.argsort(-scores)]
    words = islice((str(one) for one in ranked if " " not in one), _WORDS)
    phrases = islice((str(one) for one in ranked if " " in one), _PHRASES)
    return [*words, *phrases]


@cache
def word_table() -> WordTable:
    with np.load(WORDS_FILE) as stored:
        return WordTable(stored["words"], *(stored[name].astype("float32") for name in WordTable._fields[1:]))
