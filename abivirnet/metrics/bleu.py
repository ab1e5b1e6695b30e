"""BLEU, as pycocoevalcap and as Moses count it."""

import numpy as np

from abivirnet.metrics.base import Captions, Metric, References, Tokenizer

_TINY = 1e-15  # pycocoevalcap's guards against zero
_SMALL = 1e-9


class Bleu4(Metric):
    name = "Bleu_4"
    always_reported = True
    tokenizer: Tokenizer = "treebank"
    counts_name = "Bleu"
    order = 4

    def count(self, captions: Captions, references: References) -> np.ndarray:
        """The length, the nearest reference's length, and for each order the n-grams that match and that there are."""
        from pycocoevalcap.bleu.bleu_scorer import cook_refs, cook_test

        cooked = (cook_test(one, cook_refs(given), "closest") for one, given in zip(captions, references, strict=True))
        return np.array([[one["testlen"], one["reflen"], *one["correct"], *one["guess"]] for one in cooked], float)

    def total(self, sums: np.ndarray) -> np.ndarray:
        (length, reference_length), matched, written = np.split(sums, [2, 6])
        precisions = (matched[: self.order] + _TINY) / (written[: self.order] + _SMALL)
        brevity_penalty = np.exp(np.minimum(1 - (reference_length + _SMALL) / (length + _TINY), 0))
        return 100 * (precisions.prod(axis=0) ** (1 / self.order) * brevity_penalty)


class Bleu3(Bleu4):
    name = "Bleu_3"
    order = 3


class Bleu2(Bleu4):
    name = "Bleu_2"
    order = 2


class Bleu1(Bleu4):
    name = "Bleu_1"
    order = 1


class MultiBleu(Bleu4):
    """Moses's `multi-bleu.perl` on the tokens that a model writes. It has no smoothing at all."""

    name = counts_name = "multi_BLEU"
    tokenizer = "wordpunct"

    def total(self, sums: np.ndarray) -> np.ndarray:
        return np.where(sums[2:6].all(axis=0), super().total(sums), 0)
