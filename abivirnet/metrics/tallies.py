"""Each score as counts that add up over clips, so that any sample of the clips can be scored at once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from pycocoevalcap.bleu.bleu_scorer import cook_refs, cook_test

RESAMPLES = 2000

# METEOR 1.5's parameters for English, and the weights of exact, stem, synonym and paraphrase matches.
_ALPHA, _BETA, _GAMMA, _DELTA, _MATCH_WEIGHTS = 0.85, 0.2, 0.6, 0.75, np.array([1.0, 0.6, 0.8, 0.6])


@dataclass(frozen=True)
class Tallies:
    """`counts` maps a kind of score to a `(clips, counts)` array."""

    clips: list[str]
    counts: dict[str, np.ndarray]

    def scores(self) -> dict[str, float]:
        return {name: float(values[0]) for name, values in self._scores([np.ones(len(self.clips))]).items()}

    def bootstrap(self) -> dict[str, np.ndarray]:
        """The scores of clips drawn with replacement. The draws follow from their ids, so they pair across runs."""
        random, ranks = np.random.default_rng(0), np.argsort(np.argsort(self.clips))
        size = len(ranks)
        return self._scores(
            np.bincount(random.integers(size, size=size), minlength=size)[ranks] for _ in range(RESAMPLES)
        )

    def _scores(self, samples: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
        table, bounds = np.hstack(list(self.counts.values())), np.cumsum([c.shape[1] for c in self.counts.values()])
        totals = np.split(np.array([times @ table for times in samples]).T, bounds[:-1])
        scores: dict[str, np.ndarray] = {}
        for kind, total in zip(self.counts, totals, strict=True):
            match kind:
                case "Bleu":
                    scores |= {f"Bleu_{order}": 100 * _bleu(total, order) for order in (1, 2, 3, 4)}
                case "multi_BLEU":
                    scores[kind] = 100 * _bleu(total, 4) * total[2:6].all(axis=0)  # it has no smoothing at all
                case "METEOR":
                    scores[kind] = 100 * _meteor(total)
                case "perplexity":
                    scores[kind] = np.exp(np.minimum(total[0] / total[1], 700))  # beyond that it overflows
                case _:
                    scores[kind] = 100 * total[0] / total[1]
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


def mean_tally(values: Sequence[float]) -> np.ndarray:
    return np.column_stack([values, np.ones(len(values))])


def bleu_tally(hypotheses: Iterable[str], references: Iterable[Sequence[str]]) -> np.ndarray:
    """The length, the nearest reference's length, and for each order the n-grams that match and that there are."""
    cooked = (cook_test(one, cook_refs(given), "closest") for one, given in zip(hypotheses, references, strict=True))
    return np.array([[one["testlen"], one["reflen"], *one["correct"], *one["guess"]] for one in cooked], float)


def _bleu(total: np.ndarray, order: int) -> np.ndarray:
    tiny, small = 1e-15, 1e-9  # pycocoevalcap's guards against zero
    precision = ((total[2 : 2 + order] + tiny) / (total[6 : 6 + order] + small)).prod(axis=0) ** (1 / order)
    return precision * np.exp(np.minimum(1 - (total[1] + small) / (total[0] + tiny), 0))


def meteor_tally(counts: np.ndarray) -> np.ndarray:
    """Weighted matches and weighted lengths, each of the caption and its reference; chunks; and matched words."""
    lengths, function_words, chunks, matched = counts[:, :2], counts[:, 2:4], counts[:, 20], counts[:, 21:]
    matches = np.einsum("ckws,k,w->cs", counts[:, 4:20].reshape(-1, 4, 2, 2), _MATCH_WEIGHTS, [_DELTA, 1 - _DELTA])
    weighted = _DELTA * (lengths - function_words) + (1 - _DELTA) * function_words
    is_whole = (matched == lengths).all(axis=1) & (chunks == 1)
    return np.column_stack([matches, weighted, np.where(is_whole, 0, chunks), matched.mean(axis=1)])


def _meteor(total: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore", divide="ignore"):  # with no match, the score is 0
        precision, recall = total[:2] / total[2:4]
        harmonic_mean = precision * recall / (_ALPHA * precision + (1 - _ALPHA) * recall)
        return np.nan_to_num(harmonic_mean * (1 - _GAMMA * (total[4] / total[5]) ** _BETA))
