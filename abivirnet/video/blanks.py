"""Frames of one colour, which show nothing to describe."""

from collections.abc import Callable

import numpy as np
from PIL import Image

from abivirnet.video.clip import Clip
from abivirnet.video.frames import Prepared, Timed, map_timed_frames
from abivirnet.video.sampling import evenly_spaced

_SIZE = (128, 72)  # at which grain averages out
_BLANK_RANGE = 12  # of 255: a frame is blank if no colour varies by more
_CLOSER = 8  # how many times as many frames each further look takes
_MOST_FRAMES = 4096


def is_blank(picture: np.ndarray) -> bool:
    height, width, _ = picture.shape
    glance = picture[:: height // 18 or 1, :: width // 32 or 1, 1]
    if np.ptp(glance) > 8 * _BLANK_RANGE:  # which settles most frames
        return False
    small = np.asarray(Image.fromarray(picture).resize(_SIZE, Image.Resampling.BOX))
    return bool(np.ptp(small, axis=(0, 1)).max() <= _BLANK_RANGE)


def map_shown_frames(clip: Clip, count: int, prepare: Callable[[np.ndarray], Prepared]) -> Timed[Prepared]:
    """`map_timed_frames` of the frames that are not blank. Where most are, it looks closer. A blank clip gives none."""
    looked = count
    while True:
        frames = map_timed_frames(clip, looked, lambda frame: None if is_blank(frame) else prepare(frame))
        shown = [(seconds, frame) for seconds, frame in frames if frame is not None]
        if 2 * len(shown) >= count or len(frames) < looked or looked >= _MOST_FRAMES:
            return [shown[place] for place in evenly_spaced(len(shown), count)]
        looked = min(looked * _CLOSER, _MOST_FRAMES)
