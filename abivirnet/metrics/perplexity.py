"""Perplexity. Its counts come from the model, not from its captions: see `training/objective.py`."""

import numpy as np

from abivirnet.metrics.base import Metric


class Perplexity(Metric):
    name = "perplexity"
    lower_is_better = True

    def total(self, sums: np.ndarray) -> np.ndarray:
        negative_log_likelihood, tokens = sums
        return np.exp(np.minimum(negative_log_likelihood / tokens, 700))  # beyond that it overflows
