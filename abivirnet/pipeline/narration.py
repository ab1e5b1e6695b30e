"""One whole video to timed sentences."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from abivirnet._errors import AbivirnetError
from abivirnet._progress import log, progress
from abivirnet.pipeline.captioning import VideoCaptioner
from abivirnet.report.cues import Cue, as_sentence
from abivirnet.report.pages import data_url
from abivirnet.video.clip import Clip
from abivirnet.video.shots import Piece, cut_into_pieces, find_shots

_TRIM = 0.1  # seconds off each end of a piece: a cut is only known to within a frame or two
_FILLERS = frozenset({"a", "an", "the", "is", "are", "there", "some"})


class Incomplete(list[Cue]):
    """The cues of a video of which some part could not be read."""


@dataclass
class Narrator:
    """Describes videos with a `VideoCaptioner` of these `options`, which is loaded when it is first needed."""

    options: dict[str, Any]
    frames_per_second: float | None

    def __call__(self, videos: Sequence[Path]) -> Iterator[list[Cue] | AbivirnetError]:
        for video in videos:
            captioner = self._captioner  # outside the `try`: a fault in the model is no fault of the video
            try:
                yield self._describe(captioner, video)
            except AbivirnetError as error:
                yield error

    @cached_property
    def _captioner(self) -> VideoCaptioner:
        return VideoCaptioner(**self.options)

    def _describe(self, captioner: VideoCaptioner, video: Path) -> list[Cue]:
        with progress(None, f"Finding shots in {video.name}", "s") as bar:

            def advance(seconds: float, length: float | None) -> None:
                bar.total = length and math.ceil(max(length, seconds))
                bar.update(int(seconds) - bar.n)

            pieces = cut_into_pieces(find_shots(video, advance))
        if not pieces:
            log.warning(f"{video} is blank throughout, so it has no description.")
        results = captioner.caption_clips((self._clip(video, piece, captioner.num_frames) for piece in pieces), True)
        described, faults = [], []
        for piece, result in progress(zip(pieces, results, strict=True), "Describing", "shot", len(pieces)):
            if isinstance(result, AbivirnetError):
                faults.append((piece, result))
                continue
            picture, text = data_url(result.thumbnails[len(result.thumbnails) // 2]), as_sentence(result.captions[0])
            described.append((piece.shot, Cue(piece.start, piece.end, text, round(result.confidence, 3), picture)))
        if faults and not described:
            raise faults[0][1]
        for piece, fault in faults:
            log.warning(f"{fault} There is no description from {piece.start:g} to {piece.end:g} s.")
        return Incomplete(merge_cues(described)) if faults else merge_cues(described)

    def _clip(self, video: Path, piece: Piece, most: int) -> tuple[Clip, int]:
        seconds = piece.end - piece.start
        trim = min(_TRIM, seconds / 4)
        # In pairs, since the backbone builds and keeps its kernels for each number of frames.
        frames = 2 * math.ceil(seconds * self.frames_per_second / 2) if self.frames_per_second else most
        return Clip(video, (piece.start + trim, piece.end - trim)), min(frames, most)


def merge_cues(cues: Iterable[tuple[int, Cue]]) -> list[Cue]:
    """Joins touching cues that say the same. Within a shot, that includes one that only says less than the other."""
    merged: list[tuple[int, Cue]] = []
    for shot, cue in cues:
        if merged and merged[-1][1].end == cue.start:
            last_shot, last = merged[-1]
            before, now = _content(last.text), _content(cue.text)
            is_part = set(before) < set(now) or set(now) < set(before)
            if before == now or (shot == last_shot and is_part):
                merged.pop()
                cue = replace(max(last, cue, key=lambda one: one.confidence), start=last.start, end=cue.end)
        merged.append((shot, cue))
    return [cue for _, cue in merged]


def _content(sentence: str) -> list[str]:
    return [word for word in re.findall(r"\w+", sentence.lower()) if word not in _FILLERS]
