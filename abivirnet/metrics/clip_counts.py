"""What each clip adds to each score, and the bootstrap over clips."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from abivirnet.metrics.base import Metric
from abivirnet.metrics.table import METRICS

RESAMPLES = 2000


@dataclass(frozen=True)
class ClipCounts:
    """`counts` maps a metric, or the name of those that share their counts, to a `(clips, counts)` array."""

    clips: list[str]
    counts: dict[str, np.ndarray]
    tokenizer: str = "nltk"  # or "stanford", which needs Java

    def scores(self) -> dict[str, float]:
        return {name: float(values[0]) for name, values in self._scores([np.ones(len(self.clips))]).items()}

    def bootstrap(self) -> dict[str, np.ndarray]:
        """The scores of clips drawn with replacement. The draws follow from their ids, so they pair across runs."""
        random = np.random.default_rng(0)
        ranks = np.argsort(np.argsort(self.clips))
        draws = (random.integers(len(ranks), size=len(ranks)) for _ in range(RESAMPLES))
        return self._scores(np.bincount(drawn, minlength=len(ranks))[ranks] for drawn in draws)

    def _scores(self, samples: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
        """A sample is how many times it has each clip."""
        table = np.hstack(list(self.counts.values()))
        bounds = np.cumsum([counts.shape[1] for counts in self.counts.values()])
        summed = np.split(np.array([times @ table for times in samples]).T, bounds[:-1])
        scores: dict[str, np.ndarray] = {}
        for kind, sums in zip(self.counts, summed, strict=True):
            metrics = {name: metric for name, metric in METRICS.items() if kind == (metric.counts_name or name)}
            # A user's metric is a mean, so it can be read where its class is not defined.
            scores |= {name: metric().total(sums) for name, metric in (metrics or {kind: Metric}).items()}
        return scores


def interval(resampled: np.ndarray) -> tuple[float, float]:
    """The middle 95%."""
    low, high = np.quantile(resampled, (0.025, 0.975))
    return float(low), float(high)


def paired_p_value(one: np.ndarray, other: np.ndarray) -> float:
    """Twice the share of resamples on the rarer side of no difference, counting the sample itself as one."""
    differences = (one - other).round(9)
    rarer = min((differences <= 0).sum(), (differences >= 0).sum())
    return min(1.0, 2 * float(rarer + 1) / (len(differences) + 1))
