"""What a model says of one clip, and all that is asked of a model."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from abivirnet.base.messages import AbivirnetError
from abivirnet.data import Vocabulary
from abivirnet.report.attention import Explanation
from abivirnet.search import Hypothesis
from abivirnet.video.clip import Clip
from abivirnet.video.movement import Movement, camera_sentence
from abivirnet.video.thumbnails import Thumbnail

BLANK = "the video is blank"


def check_min_confidence(limit: float | None) -> None:
    if limit is not None and not 0 <= limit <= 1:
        raise AbivirnetError(f"The least confidence cannot be {limit:g}. Give a number from 0 to 1.")


class RatedCaption(NamedTuple):
    """A caption, and the [probability that it is right](captioning.md#confidence), from 0 to 1."""

    caption: str
    confidence: float


@dataclass(frozen=True)
class ClipCaption:
    """`captions` and their `confidences` are best first, and the rest describes the best."""

    captions: list[str]
    confidences: Sequence[float]
    words: list[str]
    attention: np.ndarray | None
    thumbnails: Sequence[Thumbnail]
    embeddings: np.ndarray | None = None  # the published SigLIP's, of the frames, where the model has that stream
    is_blank: bool = False
    motion: float | None = None  # how much the clip moves, where that was measured
    detailed: str = ""  # the caption in that style, where it was asked for

    @classmethod
    def of(
        cls,
        found: Sequence[Hypothesis],
        confidences: Sequence[float],
        vocabulary: Vocabulary,
        thumbnails: Sequence[Thumbnail],
        embeddings: np.ndarray | None = None,
    ) -> "ClipCaption":
        captions = [vocabulary.decode(one.words) for one in found]
        words = vocabulary.tokens(found[0].words)
        return cls(captions, confidences, words, found[0].attention, thumbnails, embeddings)

    @classmethod
    def of_blank(cls) -> "ClipCaption":
        words = BLANK.split()
        return cls([BLANK], [1.0], words, np.ones((len(words), 1)), (), is_blank=True, motion=0.0)

    def with_movement(self, movement: Movement | None, tells_camera: bool = False) -> "ClipCaption":
        if movement is None:
            return self
        captions = self.captions
        if tells_camera and (sentence := camera_sentence(movement.camera)):
            captions = [f"{caption.rstrip('. ')}. {sentence}" for caption in captions]
        return replace(self, captions=captions, motion=movement.amount)

    @property
    def rated(self) -> list[RatedCaption]:
        return [
            RatedCaption(text, round(chance, 3)) for text, chance in zip(self.captions, self.confidences, strict=True)
        ]

    def explanation(self, video: str) -> Explanation:
        assert self.attention is not None
        steps = self.attention.shape[1]
        shown = [self.thumbnails[step * len(self.thumbnails) // steps] for step in range(steps) if self.thumbnails]
        frames = [one.picture for one in shown]
        times = [one.seconds for one in shown if one.seconds is not None]
        return Explanation(video, self.captions[0], self.words, self.attention, frames, times)


class ClipCaptioner(Protocol):
    """A model of ours, or one from the Hub."""

    num_frames: int  # the most that it takes of a clip
    by_need: bool  # whether it looks at fewer where they suffice

    def caption_clips(
        self,
        clips: Iterable[tuple[Clip, int]],
        explained: bool = False,
        measured: bool = False,
        detailed_above: float = math.inf,
    ) -> Iterator[ClipCaption | AbivirnetError]:
        """Captions each clip from up to that many frames.

        `explained` also keeps small pictures and any attention, and `measured` also gives the motion. A model with
        the style `detailed` also gives that caption, where its confidence in both is above `detailed_above`.
        """
