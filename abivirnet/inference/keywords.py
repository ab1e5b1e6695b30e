"""The words that best match a piece's frames, so that a search finds what its caption left out."""

from collections.abc import Sequence
from functools import cache
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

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


def clip_embedding(frames: np.ndarray) -> np.ndarray:
    """The mean direction of SigLIP's embeddings of the frames."""
    mean = (frames / np.linalg.norm(frames.astype("float32"), axis=1, keepdims=True)).mean(axis=0)
    return mean / np.linalg.norm(mean)


def find_keywords(frames: np.ndarray) -> tuple[str, ...]:
    """Words, best first, and then phrases likewise."""
    table = _table()
    scores = clip_embedding(frames) @ table.basis @ table.vectors * table.scales + table.offsets
    return _best(table.words[np.argsort(-scores)].tolist())


def join_keywords(first: Sequence[str], second: Sequence[str]) -> tuple[str, ...]:
    """The best of each in turn."""
    in_turn = (word for pair in zip_longest(first, second) for word in pair if word)
    return _best(list(dict.fromkeys(in_turn)))


def _best(ranked: list[str]) -> tuple[str, ...]:
    words = islice((one for one in ranked if " " not in one), _WORDS)
    phrases = islice((one for one in ranked if " " in one), _PHRASES)
    return *words, *phrases


@cache
def _table() -> WordTable:
    with np.load(WORDS_FILE) as stored:
        return WordTable(stored["words"], *(stored[name].astype("float32") for name in WordTable._fields[1:]))
