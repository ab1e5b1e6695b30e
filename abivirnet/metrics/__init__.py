"""Caption scores. The built-in ones equal pycocoevalcap's."""

from abivirnet.metrics.base import Metric

__all__ = ["Metric"]
