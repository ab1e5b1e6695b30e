"""How much a clip moves, and what its camera does."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from abivirnet.video.blanks import is_blank
from abivirnet.video.clip import Clip
from abivirnet.video.pairs import map_pairs

_PAIRS = 8
_STILL = 0.01  # picture widths a second
_CLEARLY = 1.5  # how many times as fast as any other the motion that is named must be
_FEWEST_TRACKED = 2  # pairs: one cannot tell a pan from a jolt
_LEAST_TRACKED = 0.5  # of the pairs that show something
_LEAST_AGREEING = 0.75  # of those tracked

_SENTENCES = {
    "still": "the camera is still",
    "pan left": "the camera pans left",
    "pan right": "the camera pans right",
    "tilt up": "the camera tilts up",
    "tilt down": "the camera tilts down",
    "zoom in": "the camera zooms in",
    "zoom out": "the camera zooms out",
}
_OPPOSITES = ({"pan left", "pan right"}, {"tilt up", "tilt down"}, {"zoom in", "zoom out"})


class Movement(NamedTuple):
    """`amount` is the mean optical flow in picture widths a second, and 0 for a still picture.

    `camera` is "still", "pan left", "pan right", "tilt up", "tilt down", "zoom in" or "zoom out". It is None when it
    cannot be told: one picture, too little texture, or motion that shakes or changes.
    """

    amount: float
    camera: str | None


def measure_movement(clip: Clip) -> Movement:
    """Looks at a few pairs of close frames. Frames that have no times are taken to be 25 a second."""
    from abivirnet.video import tracking  # which imports OpenCV

    if clip.span:  # whose frames in memory are too far apart
        clip = clip._replace(frames=None)
    pairs = map_pairs(clip, _PAIRS, lambda picture: None if is_blank(picture) else tracking.small_grey(picture))
    speeds = []
    rough_speeds = []  # across cuts, or of motion too wild to follow
    cameras = []
    for first, second, seconds in pairs:
        if first is None or second is None or (frames := tracking.without_bars(first, second)) is None:
            continue
        unit = first.shape[1] * seconds  # the pixels that make one width a second
        flow, is_aligned = tracking.dense_flow(*frames)
        speed = tracking.mean_length(flow) / unit
        if not is_aligned:
            rough_speeds.append(speed)
            continue
        speeds.append(speed)
        if background := tracking.background_motion(*frames, flow):
            cameras.append(_camera(*(pixels / unit for pixels in background)))
    amount = float(np.mean(speeds or rough_speeds or [0]))
    return Movement(round(amount, 3), _agreed(cameras, shown=len(speeds) + len(rough_speeds)))


def camera_sentence(camera: str | None) -> str:
    """Such as "the camera pans left". It is empty for None."""
    return "" if camera is None else _SENTENCES[camera]


def _camera(right: float, down: float, outwards: float, around: float) -> str | None:
    """From the background's speeds. The camera turns the other way."""
    shift = math.hypot(right, down)
    if max(shift, abs(outwards), abs(around)) < _STILL:
        return "still"
    if abs(outwards) > max(shift, _CLEARLY * abs(around)):  # no margin on the shift, since a zoom may aim off centre
        return "zoom in" if outwards > 0 else "zoom out"
    if abs(right) > _CLEARLY * max(abs(down), abs(outwards), abs(around)):
        return "pan left" if right > 0 else "pan right"
    if abs(down) > _CLEARLY * max(abs(right), abs(outwards), abs(around)):
        return "tilt up" if down > 0 else "tilt down"
    return None


def _agreed(cameras: list[str | None], shown: int) -> str | None:
    if len(cameras) < max(_FEWEST_TRACKED, _LEAST_TRACKED * shown):
        return None
    ((camera, votes),) = Counter(cameras).most_common(1)
    turns_back = any(camera in both and both <= set(cameras) for both in _OPPOSITES)
    return camera if votes >= _LEAST_AGREEING * len(cameras) and not turns_back else None
