"""Embeddings as one bit for each value, which a database can scan quickly."""

from functools import cache

import numpy as np

from abivirnet.library.likeness import usual


def signs_of(centred: np.ndarray) -> bytes:
    return np.packbits(centred > 0).tobytes()


def query_signs(direction: np.ndarray) -> tuple[bytes, float]:
    """The signs that best stand for a direction, and the cosine that a cue loses for each that it does not share.

    A picture's values are correlated, so the direction's own signs are not the best. This starts from those, and
    flips one at a time while that lowers the squared error of the estimated cosine.
    """
    among_signs, with_values = _covariances()
    target = with_values @ direction
    signs = np.where(direction > 0, 1.0, -1.0)
    fitted = among_signs @ signs
    for _ in signs:
        scale = signs @ target / (signs @ fitted)
        gains = signs * (scale * fitted - target) - scale
        if gains[best := gains.argmax()] <= 0:
            break
        fitted -= 2 * signs[best] * among_signs[best]
        signs[best] *= -1
    return signs_of(signs), 2 * float(scale)


@cache
def _covariances() -> tuple[np.ndarray, np.ndarray]:
    """Of the signs with each other and with the values, if those are Gaussian."""
    covariance = usual().covariance
    spreads = np.sqrt(covariance.diagonal())
    correlations = np.clip(covariance / np.outer(spreads, spreads), -1, 1)
    return 2 / np.pi * np.arcsin(correlations), np.sqrt(2 / np.pi) * covariance / spreads[:, None]
