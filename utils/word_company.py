"""Word vectors from the company that words keep in all the captions, for what can sit on what."""

from collections.abc import Iterable

import numpy as np

from abivirnet.data import Vocabulary
from abivirnet.data.vocabulary import SPECIAL_TOKENS
from abivirnet.search import END, START

_OFFSETS = (-3, -2, -1, 1, 2, 3)  # each counts apart, so that the vectors know grammar too
_CONTEXT_WORDS = 500
_SMOOTHING = 0.75
_MEANING_WEIGHT = 0.7


def word_vectors(vocabulary: Vocabulary, sentences: Iterable[str], embeddings: np.ndarray, width: int) -> np.ndarray:
    """For each id, a unit vector of its company and of its text embedding, which knows the rarer words better."""
    meanings = np.pad(_main_components(embeddings, width * 3 // 8), ((len(SPECIAL_TOKENS), 0), (0, 0)))
    return unit(np.hstack([_company(vocabulary, sentences, width - meanings.shape[1]), _MEANING_WEIGHT * meanings]))


def _company(vocabulary: Vocabulary, sentences: Iterable[str], width: int) -> np.ndarray:
    """For each id, a unit vector: the main components of its mutual information with its neighbours."""
    tokens = np.array([word for text in sentences for word in (START, START, *vocabulary.encode(text), END)])
    columns = np.full(len(vocabulary), _CONTEXT_WORDS)  # the last is for all the rarer words, and is dropped
    columns[np.argsort(-np.bincount(tokens))[:_CONTEXT_WORDS]] = range(_CONTEXT_WORDS)
    blocks = []
    for offset in _OFFSETS:
        neighbours = np.roll(tokens, -offset)
        pairs = tokens * (_CONTEXT_WORDS + 1) + columns[neighbours]
        counts = np.bincount(pairs, minlength=len(vocabulary) * (_CONTEXT_WORDS + 1))
        counts = counts.reshape(len(vocabulary), -1)[:, :-1]
        usual = counts.sum(axis=0) ** _SMOOTHING
        expected = counts.sum(axis=1, keepdims=True) * usual / usual.sum()
        blocks.append(np.log1p(counts / np.maximum(expected, 1e-9)).astype("float32") / abs(offset) ** 0.5)
    table = unit(np.hstack(blocks))
    return _main_components(table, width)


def _main_components(vectors: np.ndarray, width: int) -> np.ndarray:
    """Unit vectors again. The first components are toned down, or they would drown the rest."""
    centred = vectors - vectors.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    return unit(centred @ axes[:, -width:] / variances[-width:] ** 0.125)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
