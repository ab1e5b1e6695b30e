"""What a metric is."""

from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import Literal

import numpy as np

from abivirnet.base.families import Member, is_built_in
from abivirnet.base.messages import AbivirnetError

Captions = Sequence[str]  # one for each clip
References = Sequence[Sequence[str]]  # several for each clip
Tokenizer = Literal["treebank", "wordpunct"] | None

_HISTORY_COLUMNS = ("update", "seconds", "lr", "loss", "train_perplexity", "kept")


class Metric(Member):
    """A score. A subclass with a `name` and `score` can be STOP_METRIC, or in EXTRA_METRICS, once it is defined.

    Attributes:
        name: Its name in settings and in results.
        lower_is_better: Whether the model with its lowest value is the one to keep.
    """

    lower_is_better = False

    # For the built-in metrics, which are not all means over clips.
    _table = "abivirnet.metrics.table:METRICS"
    always_reported = False
    needs_java = False
    tokenizer: Tokenizer = None
    counts_name = ""  # where it shares its counts with others

    def __init_subclass__(cls) -> None:
        # A setting names a metric in any letter case, and a score shares the history with its other columns.
        if "name" in vars(cls) and not is_built_in(cls):
            built_in = (name for name, kind in resolve_name(cls._table).items() if is_built_in(kind))
            if cls.name.lower() in {*map(str.lower, built_in), *_HISTORY_COLUMNS}:
                raise ValueError(f"A built-in metric or column has this name. Received: name={cls.name!r}")
        super().__init_subclass__()

    def score(self, captions: Captions, references: References) -> Sequence[float]:
        """A number for each clip, from its caption and its references as they were written. Their mean is reported."""
        raise AbivirnetError(f"The metric {self.name} has no `score` method. Add one.")

    def count(self, captions: Captions, references: References) -> np.ndarray:
        """`(clips, counts)`: numbers that add up over clips, so that any sample of the clips can be scored at once."""
        scores = np.asarray(self.score(captions, references), float)
        if scores.shape != (len(captions),) or not np.isfinite(scores).all():
            raise AbivirnetError(f"The metric {self.name} must return one finite number for each clip from `score`.")
        return mean_counts(scores, out_of=100)

    def total(self, sums: np.ndarray) -> np.ndarray:
        """The score of each sample of clips, from their summed counts `(counts, samples)`."""
        return 100 * sums[0] / sums[1]

    @classmethod
    def rank(cls, scores: Mapping[str, float]) -> list[float]:
        """Higher is better. Perplexity breaks ties, as when BLEU-4 is still zero or already perfect."""
        return [round(-scores[cls.name] if cls.lower_is_better else scores[cls.name], 6), -scores["perplexity"]]


def mean_counts(values: Sequence[float] | np.ndarray, out_of: float = 1) -> np.ndarray:
    """The counts of a score that is a mean over clips, and is reported out of 100."""
    return np.column_stack([values, np.full(len(values), float(out_of))])
