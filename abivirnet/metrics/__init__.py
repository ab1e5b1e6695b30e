"""Caption scores, equal to pycocoevalcap's."""

from abivirnet.metrics.scorer import Scorer

__all__ = ["Scorer"]
