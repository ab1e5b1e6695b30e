"""Small pictures of frames, for people to look at."""

from typing import NamedTuple

import numpy as np
from PIL import Image

_BOX = (256, 192)


class Thumbnail(NamedTuple):
    seconds: float | None
    picture: np.ndarray


def thumbnail(frame: np.ndarray) -> np.ndarray:
    picture = Image.fromarray(frame)
    picture.thumbnail(_BOX)
    return np.asarray(picture)
