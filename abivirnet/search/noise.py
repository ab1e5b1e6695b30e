"""Random numbers for drawing words, made so that rounding in the features or the model rarely changes a draw."""

import numpy as np

_KEY_BITS = 12


def clip_key(frames: np.ndarray) -> int:
    """A locality-sensitive hash: which side of a few fixed planes the mean frame is on. Like clips may share one."""
    planes = np.random.default_rng(0).standard_normal((_KEY_BITS, frames.shape[-1]))
    return int((planes @ frames.sum(axis=0, dtype="float64") > 0) @ 2 ** np.arange(_KEY_BITS))


def gumbel_noise(draws: np.ndarray, words: np.ndarray) -> np.ndarray:
    """A value for each of `(..., k)` word ids, which depends on that id and on its row's 64-bit draw alone."""
    bits = draws[..., None] + words.astype("uint64") * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    uniform = ((bits >> np.uint64(12)) + 0.5) * 2.0**-52
    return -np.log(-np.log(uniform))
