"""A validation metric of your own, which chooses the model. This file is also a config.py:

abivirnet run --config examples/custom_metric.py
"""

from collections.abc import Sequence

from abivirnet.metrics import Metric


class WordPrecision(Metric):
    """The percentage of a caption's words that some reference has."""

    name = "word_precision"

    def score(self, captions: Sequence[str], references: Sequence[Sequence[str]]) -> list[float]:
        scores = []
        for caption, given in zip(captions, references, strict=True):
            known = set(" ".join(given).lower().split())
            words = caption.split()
            scores.append(100 * sum(word in known for word in words) / len(words))
        return scores


STOP_METRIC = "word_precision"
STORE_PATH = "runs/precision"
