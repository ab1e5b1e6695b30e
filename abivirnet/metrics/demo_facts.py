"""The demo's own score."""

import numpy as np

from abivirnet.metrics.base import Captions, Metric, References, mean_counts

_FACTS = ("red ball", "blue box", "green triangle", "yellow ring", "left", "right", "up", "down")


class DemoFacts(Metric):
    """Whether a caption names the right object and motion, and no other."""

    name = "right_object_and_motion"

    def count(self, captions: Captions, references: References) -> np.ndarray:
        return mean_counts([_facts(one) == _facts(given[0]) for one, given in zip(captions, references, strict=True)])


def _facts(caption: str) -> set[str]:
    return {fact for fact in _FACTS if f" {fact} " in f" {caption} "}
