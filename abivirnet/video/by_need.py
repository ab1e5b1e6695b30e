"""Which of a clip's frames are worth embedding: a few, and more where the picture changes."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from abivirnet.video.sampling import middles

_FIRST = 3  # with two, captions of MSR-VTT's validation clips lose five points of precision
_OTHER_SCENE = 0.2  # the Hellinger distance between two frames' colours, from 0 to 1
_SAME_PICTURE = 6  # of 255: the most that any part of a sketch differs
_SIDE = 32


def sketch(frame: np.ndarray) -> np.ndarray:
    """All that `needed_frames` looks at."""
    step = max(min(frame.shape[:2]) // (4 * _SIDE), 1)
    return np.asarray(Image.fromarray(frame[::step, ::step]).resize((_SIDE, _SIDE), Image.Resampling.BOX))


def needed_frames(sketches: Sequence[np.ndarray]) -> list[int]:
    """The middle frame of each third, then whichever is least like those taken, until every frame is like one."""
    chosen: list[int] = []
    for index in middles(len(sketches), _FIRST):
        if all(np.abs(sketches[index].astype(int) - sketches[other]).max() > _SAME_PICTURE for other in chosen):
            chosen.append(index)
    roots = np.sqrt(list(map(_colour_shares, sketches)))
    distances = np.sqrt(np.maximum(1 - roots @ roots.T, 0))
    while (nearest := distances[chosen].min(axis=0)).max() > _OTHER_SCENE:
        chosen.append(int(nearest.argmax()))
    return sorted(chosen)


def _colour_shares(picture: np.ndarray) -> np.ndarray:
    colours = (picture >> 5).astype(int) @ [64, 8, 1]
    return np.bincount(colours.ravel(), minlength=512) / colours.size
