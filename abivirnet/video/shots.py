"""Cuts a video of any length into pieces that are each worth a sentence."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, count, groupby, pairwise
from typing import NamedTuple

import numpy as np

from abivirnet.video.blanks import is_blank
from abivirnet.video.clip import Clip
from abivirnet.video.packets import no_frames
from abivirnet.video.scan import Scan
from abivirnet.video.switches import with_switches

SHORTEST = 1.5  # seconds, as are the next two
LONGEST = 15.0
SHORTEST_BLANK = 0.5


class Piece(NamedTuple):
    start: float
    end: float
    shot: int  # the pieces of one long shot share it
    is_switch: bool = False  # it begins with a new slide, or with a cut in part of the frame


@dataclass
class Shot:
    start: float
    end: float
    blank: bool
    colours: np.ndarray = field(default_factory=lambda: np.zeros(64))  # a histogram over its frames
    is_switch: bool = False

    @property
    def seconds(self) -> float:
        return self.end - self.start

    def likeness(self, other: "Shot") -> float:
        return float(np.minimum(*(shot.colours / max(shot.colours.sum(), 1) for shot in (self, other))).sum())

    def absorb(self, other: "Shot") -> None:
        if other.start < self.start:
            self.is_switch |= other.is_switch
        self.start, self.end = min(self.start, other.start), max(self.end, other.end)
        self.colours = self.colours + other.colours


def find_shots(scan: Scan) -> Iterator[Shot]:
    """The shots and blank stretches, end to end, each as soon as it is over."""
    shot = None
    for is_cut, moment in _moments(scan):
        if shot is None:
            shot = moment
        elif is_cut or moment.is_switch or moment.blank != shot.blank:
            shot.end = moment.start
            yield shot
            shot = moment
        else:
            shot.absorb(moment)
    if shot is None:
        raise no_frames(Clip(scan.path))
    yield shot


def _moments(scan: Scan) -> Iterator[tuple[bool, Shot]]:
    """Each picture of the scan as a tiny shot, and whether it follows a cut."""
    from scenedetect import AdaptiveDetector, FrameTimecode

    detector = AdaptiveDetector(min_scene_len=0)
    waiting: deque[tuple[int, Shot]] = deque()  # the detector reports a cut a few pictures late
    cuts: set[int] = set()
    numbers = count()
    for (start, end, picture), is_switch in with_switches(scan.glances()):
        if picture is None:
            waiting[-1][1].end = end
            continue
        number = next(numbers)
        cuts.update(cut.frame_num for cut in detector.process_frame(FrameTimecode(number, 1.0), picture))
        waiting.append((number, Shot(start, end, is_blank(picture), _colours(picture), is_switch)))
        if len(waiting) > detector.event_buffer_length:
            number, moment = waiting.popleft()
            yield number in cuts, moment
    yield from ((number in cuts, moment) for number, moment in waiting)


def _colours(picture: np.ndarray) -> np.ndarray:
    return np.bincount(((picture[::2, ::2] >> 6) @ np.array([16, 4, 1], "uint8")).ravel(), minlength=64)


def cut_into_pieces(shots: Iterable[Shot]) -> Iterator[Piece]:
    """Leaves out blank stretches, joins very short shots to a neighbour, and splits long ones evenly."""
    runs = (_joined(shot for _, shot in run) for _, run in groupby(_between_blanks(shots), key=lambda pair: pair[0]))
    for number, shot in enumerate(chain.from_iterable(runs)):
        bounds = np.linspace(shot.start, shot.end, math.ceil(shot.seconds / LONGEST) + 1).round(3).tolist()
        for start, end in pairwise(bounds):
            if end > start:
                yield Piece(start, end, number, shot.is_switch and start == bounds[0])


def _between_blanks(shots: Iterable[Shot]) -> Iterator[tuple[int, Shot]]:
    """Each shot, after the number of its run. A flash is too short to part two, and goes to the shot before it."""
    run = 0
    last = None
    for shot in shots:
        if shot.blank:
            continue
        if last:
            is_parted = shot.start - last.end >= SHORTEST_BLANK
            yield run, last if is_parted else replace(last, end=shot.start)
            run += is_parted
        last = replace(shot)
    if last:
        yield run, last


def _joined(run: Iterator[Shot]) -> Iterator[Shot]:
    """A short shot goes to the neighbour that it looks more like, so that the greater change stays a boundary."""
    kept = None
    shot = next(run)
    for following in chain(run, [None]):
        if shot.seconds >= SHORTEST or not (kept or following):
            if kept:
                yield kept
            kept = shot
        elif following and not (kept and shot.likeness(kept) >= shot.likeness(following)):
            following.absorb(shot)
        elif kept:
            kept.absorb(shot)
        shot = following or shot
    if kept:
        yield kept
