"""Cuts a video of any length into pieces that are each worth a sentence."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from abivirnet.video.blanks import is_blank
from abivirnet.video.clip import Clip
from abivirnet.video.container import open_video, stored_size, timed_frames
from abivirnet.video.display import Display
from abivirnet.video.packets import decode_all, no_frames
from abivirnet.video.sizes import is_large

SHORTEST = 1.5  # seconds, as are the next two
LONGEST = 15.0
SHORTEST_BLANK = 0.5

_SIZE = (128, 72)  # frames are looked at this small
_GAP = 0.06  # and at least this many seconds apart


class Piece(NamedTuple):
    start: float
    end: float
    shot: int  # the pieces of one long shot share it


@dataclass
class Shot:
    start: float
    end: float
    blank: bool
    colours: np.ndarray = field(default_factory=lambda: np.zeros(64))  # a histogram over its frames

    @property
    def seconds(self) -> float:
        return self.end - self.start

    def likeness(self, other: "Shot") -> float:
        return float(np.minimum(*(shot.colours / max(shot.colours.sum(), 1) for shot in (self, other))).sum())

    def absorb(self, other: "Shot") -> None:
        self.start, self.end = min(self.start, other.start), max(self.end, other.end)
        self.colours = self.colours + other.colours


def find_shots(path: Path, advance: Callable[[float, float | None], object] = lambda *_: None) -> list[Shot]:
    """The shots and blank stretches, end to end. `advance` is told the seconds done, and the length if it is stated."""
    from scenedetect import AdaptiveDetector, FrameTimecode

    detector = AdaptiveDetector(min_scene_len=0)
    shots: list[Shot] = []
    waiting: deque[Shot] = deque()  # one for each frame: the detector reports a cut a few frames late
    cuts: set[int] = set()

    def settle(number: int) -> None:
        frame = waiting.popleft()
        if shots:
            shots[-1].end = frame.start
        if shots and number not in cuts and shots[-1].blank == frame.blank:
            shots[-1].absorb(frame)
        else:
            shots.append(frame)

    count = 0
    end = 0.0
    for start, end, picture in _small_frames(path, advance):
        if picture is None:
            continue
        cuts.update(cut.frame_num for cut in detector.process_frame(FrameTimecode(count, 1.0), picture))
        waiting.append(Shot(start, end, is_blank(picture), _colours(picture)))
        count += 1
        if len(waiting) > detector.event_buffer_length:
            settle(count - len(waiting))
    while waiting:
        settle(count - len(waiting))
    if not shots:
        raise no_frames(Clip(path))
    shots[-1].end = end
    return shots


def _small_frames(
    path: Path, advance: Callable[[float, float | None], object]
) -> Iterator[tuple[float, float, np.ndarray | None]]:
    """Each frame's start and end, with its BGR picture unless it comes too soon after the last."""
    with open_video(path) as stream:
        if not is_large(*stored_size(stream)):  # each thread would hold frames of its own
            stream.codec_context.thread_type = "AUTO"
        display = Display(stream)
        length = getattr(stream.container, "duration", None)
        looked = -math.inf
        for start, end, frame in timed_frames(stream, decode_all(stream, Clip(path), warn=True)):
            picture = None
            if start >= looked + _GAP:
                looked = start
                picture = np.ascontiguousarray(display.glance(frame, _SIZE)[..., ::-1])
                advance(start, length and length / 1e6)
            yield start, end, picture


def _colours(picture: np.ndarray) -> np.ndarray:
    return np.bincount(((picture[::2, ::2] >> 6) @ np.array([16, 4, 1], "uint8")).ravel(), minlength=64)


def cut_into_pieces(shots: list[Shot]) -> list[Piece]:
    """Leaves out blank stretches, joins very short shots to a neighbour, and splits long ones evenly."""
    pieces = []
    for number, shot in enumerate(shot for run in _between_blanks(shots) for shot in _joined(run)):
        bounds = np.linspace(shot.start, shot.end, math.ceil(shot.seconds / LONGEST) + 1).round(3).tolist()
        pieces += [Piece(start, end, number) for start, end in pairwise(bounds) if end > start]
    return pieces


def _between_blanks(shots: list[Shot]) -> Iterator[list[Shot]]:
    """Runs of shots. A flash or a dip to black is too short to part them, and goes to the shot before it."""
    run: list[Shot] = []
    blank_since = None
    for shot in shots:
        if shot.blank:
            blank_since = shot.start if blank_since is None else blank_since
            continue
        if run and blank_since is not None:
            if shot.start - blank_since >= SHORTEST_BLANK:
                yield run
                run = []
            else:
                run[-1].end = shot.start
        run.append(Shot(**vars(shot)))
        blank_since = None
    if run:
        yield run


def _joined(run: list[Shot]) -> list[Shot]:
    """A short shot goes to the neighbour that it looks more like, so that the greater change stays a boundary."""
    kept: list[Shot] = []
    for shot, following in zip(run, [*run[1:], None], strict=True):
        if shot.seconds >= SHORTEST or not (kept or following):
            kept.append(shot)
        elif following and not (kept and shot.likeness(kept[-1]) >= shot.likeness(following)):
            following.absorb(shot)
        else:
            kept[-1].absorb(shot)
    return kept
