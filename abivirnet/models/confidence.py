"""How likely a caption is to be right, from what the decoder makes of it with the clip and without."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from abivirnet.metrics.cider import Sentence
from abivirnet.search import END, START, Decoder
from abivirnet.search.steering import with_average_clips

GOOD_CIDER = 0.5  # 50 as it is printed

_PRIOR = np.array([3.0, 0.12, 2.0])  # the first two are near the bundled model's
_PRIOR_STRENGTH = np.array([1.0, 100.0, 0.5])  # the gain is some ten times as large as the other signal
_NEWTON_STEPS = 100


class Calibration(NamedTuple):
    """A logistic regression from `signals` to the chance that a caption has a CIDEr of `GOOD_CIDER` or more."""

    fluency: float
    gain: float
    bias: float

    @classmethod
    def fit(cls, signals: np.ndarray, ciders: np.ndarray) -> "Calibration":
        """A prior keeps a few clips, or clips that are all right, from giving wild weights."""
        inputs = np.column_stack([signals, np.ones(len(signals))])
        # The most that the loss can curve. With it in place of the Hessian, no step overshoots.
        curvature = inputs.T @ inputs / 4 + np.diag(_PRIOR_STRENGTH)
        weights = _PRIOR.copy()
        for _ in range(_NEWTON_STEPS):
            errors = _sigmoid(inputs @ weights) - (ciders >= GOOD_CIDER)
            weights -= np.linalg.solve(curvature, inputs.T @ errors + _PRIOR_STRENGTH * (weights - _PRIOR))
        return cls(*weights.round(4).tolist())

    def __call__(self, signals: np.ndarray) -> np.ndarray:
        return _sigmoid(signals @ [self.fluency, self.gain] + self.bias)


def signals(
    decoder: Decoder, frames: np.ndarray, mask: np.ndarray, average_frame: np.ndarray, captions: Sequence[Sentence]
) -> np.ndarray:
    """For each caption of one clip: its log-probability per token, and how much the clip adds to the whole of it."""
    frames, mask = with_average_clips(frames, mask, average_frame)
    tokens = np.array([len(caption) + 1 for caption in captions])
    targets = np.full((len(captions), tokens.max()), END)
    for row, caption in enumerate(captions):
        targets[row, : len(caption)] = caption
    rows = np.arange(len(captions))
    state = decoder.start(frames, mask)
    words = np.full((2, len(captions)), START)
    totals = np.zeros(words.shape)
    for place, wanted in enumerate(targets.T):
        log_probabilities, _, state = decoder.step(state, words, np.tile(rows if place else 0 * rows, (2, 1)))
        totals += np.where(place < tokens, log_probabilities[:, rows, wanted], 0)
        words = np.tile(wanted, (2, 1))
    seeing, blind = totals
    return np.column_stack([seeing / tokens, seeing - blind])


def _sigmoid(values: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(values / 2)) / 2
