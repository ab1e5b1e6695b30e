"""ROUGE-L."""

import numpy as np

from abivirnet.metrics.base import Captions, Metric, References, mean_counts


class RougeL(Metric):
    name = "ROUGE_L"
    always_reported = True
    tokenizer = "treebank"

    def count(self, captions: Captions, references: References) -> np.ndarray:
        from pycocoevalcap.rouge.rouge import Rouge

        return mean_counts([Rouge().calc_score([one], given) for one, given in zip(captions, references, strict=True)])
