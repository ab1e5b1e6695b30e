"""The most likely next words, found without sorting the vocabulary."""

import numpy as np

from abivirnet.search.interface import END

_LANES = 256


def top_k(values: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The `k` largest values along the last axis, largest first, and their indices."""
    *leading, size = values.shape
    depth = size // _LANES
    if depth < 4 or 4 * k > _LANES:
        indices = np.argpartition(-values, min(k, size) - 1, axis=-1)[..., :k]
    else:
        # Deal the values into lanes. The k largest lie in the k lanes with the largest maxima, or in the remainder.
        maxima = values[..., : depth * _LANES].reshape(*leading, depth, _LANES).max(axis=-2)
        lanes = np.argpartition(-maxima, k - 1, axis=-1)[..., :k]
        dealt = (lanes[..., None] + _LANES * np.arange(depth)).reshape(*leading, -1)
        remainder = np.broadcast_to(np.arange(depth * _LANES, size), (*leading, size % _LANES))
        candidates = np.concatenate([dealt, remainder], axis=-1)
        best = np.argpartition(-np.take_along_axis(values, candidates, -1), k - 1, axis=-1)[..., :k]
        indices = np.take_along_axis(candidates, best, -1)
    indices = np.take_along_axis(indices, np.lexsort((indices, -np.take_along_axis(values, indices, -1))), -1)
    return np.take_along_axis(values, indices, -1), indices


def next_words(
    log_probabilities: np.ndarray, k: int, length: int, min_length: int, max_length: int
) -> tuple[np.ndarray, np.ndarray]:
    """The `k` best words that may follow `length` words, as log-probabilities and ids. There may be fewer."""
    first = END if length >= min_length or length == max_length else END + 1
    last = END + 1 if length == max_length else None
    values, indices = top_k(log_probabilities[..., first:last], k)
    return values, indices + first
