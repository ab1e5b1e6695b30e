"""What search found for one clip, in words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from abivirnet.data import Vocabulary
from abivirnet.report.attention import Explanation
from abivirnet.search import Hypothesis


@dataclass(frozen=True)
class ClipCaption:
    """`captions` are best first, and the rest describes the best."""

    captions: list[str]
    confidence: float  # the geometric mean of its tokens' probabilities
    words: list[str]
    attention: np.ndarray | None
    thumbnails: Sequence[np.ndarray]

    @classmethod
    def of(cls, found: Sequence[Hypothesis], vocabulary: Vocabulary, thumbnails: Sequence[np.ndarray]) -> "ClipCaption":
        best = found[0]
        captions = [vocabulary.decode(one.words) for one in found]
        confidence = math.exp(best.log_probability / (len(best.words) + 1))
        return cls(captions, confidence, vocabulary.tokens(best.words), best.attention, thumbnails)

    def explanation(self, video: str) -> Explanation:
        assert self.attention is not None
        steps = self.attention.shape[1]
        frames = [self.thumbnails[step * len(self.thumbnails) // steps] for step in range(steps) if self.thumbnails]
        return Explanation(video, self.captions[0], self.words, self.attention, frames)
