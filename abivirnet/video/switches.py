"""Changes that a shot detector misses, since most of the frame stays: a new slide, or a cut inside an inset."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from abivirnet.video.scan import Glance

_CELLS = (16, 9)
_ROWS_ABOVE_SUBTITLES = 6
_FEWEST_CELLS = 4
_MOST_CELLS = 86  # a cut in more of a moving picture is the shot detector's to find
_CALM_SECONDS = 1.4  # what changes more often than this is slow footage, and too brief for a cue
_LONGEST_TRANSITION = 1.5  # seconds
# A cell's change is the mean difference of its pixels, from 0 to 255.
_STILL = 1.0
_VISIBLE = 5.0
_TIMES_THE_MOVEMENT = 3.0


class _Step(NamedTuple):
    glance: Glance
    change: np.ndarray  # of each cell, since the picture before


def with_switches(glances: Iterable[Glance]) -> Iterator[tuple[Glance, bool]]:
    """Each glance, a little late, and whether a new picture begins with it."""
    resting: Glance | None = None  # the end of the last stretch in which nothing moved
    for step, before, after in _with_surroundings(_steps(glances)):
        picture = step.glance.picture
        if picture is None:
            yield step.glance, False
            continue
        is_switch = _is_sudden(step.change, [*before, *after])
        if resting and resting.picture is not None and not _is_still([step.change]) and _is_still(after):
            is_soon = step.glance.start - resting.start <= _LONGEST_TRANSITION or not before
            is_switch |= is_soon and _count(_change(resting.picture, picture) > _VISIBLE) >= _FEWEST_CELLS
            resting = step.glance if is_switch else resting
        elif _is_still([*before, step.change]):
            resting = step.glance
        yield step.glance, is_switch


def _is_sudden(change: np.ndarray, around: list[np.ndarray]) -> bool:
    movement = np.max(around, axis=0) if around else np.zeros_like(change)
    stands_out = change > _TIMES_THE_MOVEMENT * movement + _VISIBLE
    is_ours = np.sum(change > _VISIBLE) <= _MOST_CELLS or np.sum(movement < _STILL) > _MOST_CELLS
    return bool(is_ours) and _count(stands_out) >= _FEWEST_CELLS


def _is_still(changes: list[np.ndarray]) -> bool:
    return all(change.max() < _STILL for change in changes)


def _count(cells: np.ndarray) -> int:
    return int(np.count_nonzero(cells[:_ROWS_ABOVE_SUBTITLES]))


def _change(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    import cv2

    if before.shape != after.shape:
        return np.full(_CELLS[::-1], 255.0)
    difference = cv2.absdiff(before, after).astype("float32")
    return cv2.resize(difference, _CELLS, interpolation=cv2.INTER_AREA).mean(axis=-1)


def _steps(glances: Iterable[Glance]) -> Iterator[_Step]:
    none = np.zeros(_CELLS[::-1])
    last = None
    for glance in glances:
        if glance.picture is None:
            yield _Step(glance, none)
        else:
            yield _Step(glance, none if last is None else _change(last, glance.picture))
            last = glance.picture


def _with_surroundings(steps: Iterator[_Step]) -> Iterator[tuple[_Step, list[np.ndarray], list[np.ndarray]]]:
    """Each step, with the changes shortly before it and shortly after."""
    past: deque[_Step] = deque()
    coming: deque[_Step] = deque()

    def next_one() -> tuple[_Step, list[np.ndarray], list[np.ndarray]]:
        step = coming.popleft()
        if step.glance.picture is None:
            return step, [], []
        while past and past[0].glance.start < step.glance.start - _CALM_SECONDS:
            past.popleft()
        before = [one.change for one in past]
        past.append(step)
        return step, before, [one.change for one in coming if one.glance.picture is not None]

    for step in steps:
        while coming and step.glance.start > coming[0].glance.start + _CALM_SECONDS:
            yield next_one()
        coming.append(step)
    while coming:
        yield next_one()
