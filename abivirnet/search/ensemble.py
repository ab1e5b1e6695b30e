"""Several decoders that search sees as one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from abivirnet.search.interface import Decoder


class Ensemble:
    """Averages the word probabilities, and the attention, of decoders that share a vocabulary and features."""

    def __init__(self, members: Sequence[Decoder]) -> None:
        self._members = list(members)
        vocabularies = [member.vocabulary for member in self._members if hasattr(member, "vocabulary")]
        if len({vocabulary.words for vocabulary in vocabularies if vocabulary}) > 1:
            raise ValueError("The members of an ensemble need one vocabulary. Received: members with different ones")
        self.vocabulary: Any = next(filter(None, vocabularies), None)

    def start(self, frames: np.ndarray, mask: np.ndarray) -> list[Any]:
        return [member.start(frames, mask) for member in self._members]

    def step(self, state: list[Any], words: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray, Any]:
        steps = [member.step(own, words, parents) for member, own in zip(self._members, state, strict=True)]
        log_probabilities, attention, states = zip(*steps, strict=True)
        with np.errstate(divide="ignore"):
            return np.log(np.exp(log_probabilities).mean(axis=0)), np.mean(attention, axis=0), list(states)
