"""METEOR 1.5 for English, from the counts that its Java program gives for each sentence."""

import numpy as np

from abivirnet.metrics.base import Captions, Metric, References
from abivirnet.metrics.java import meteor_counts

_ALPHA = 0.85
_BETA = 0.2
_GAMMA = 0.6
_DELTA = 0.75
_MATCH_WEIGHTS = (1.0, 0.6, 0.8, 0.6)  # exact, stem, synonym and paraphrase


class Meteor(Metric):
    name = "METEOR"
    always_reported = True
    needs_java = True
    tokenizer = "treebank"

    def count(self, captions: Captions, references: References) -> np.ndarray:
        """Weighted matches and weighted lengths, each of the caption and its reference; chunks; and matched words."""
        lengths, function_words, by_kind, chunks, matched = np.hsplit(
            meteor_counts(captions, references), [2, 4, 20, 21]
        )
        matches = np.einsum("ckws,k,w->cs", by_kind.reshape(-1, 4, 2, 2), _MATCH_WEIGHTS, [_DELTA, 1 - _DELTA])
        weighted = _DELTA * (lengths - function_words) + (1 - _DELTA) * function_words
        is_whole = (matched == lengths).all(axis=1, keepdims=True) & (chunks == 1)
        return np.column_stack([matches, weighted, np.where(is_whole, 0, chunks), matched.mean(axis=1)])

    def total(self, sums: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore", divide="ignore"):  # with no match, the score is 0
            precision, recall = sums[:2] / sums[2:4]
            harmonic_mean = precision * recall / (_ALPHA * precision + (1 - _ALPHA) * recall)
            return 100 * np.nan_to_num(harmonic_mean * (1 - _GAMMA * (sums[4] / sums[5]) ** _BETA))
