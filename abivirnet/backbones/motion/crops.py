"""The parts of a clip's descriptors that the network takes."""

from typing import Literal

import numpy as np

Fill = Literal["constant", "wrap"]  # what follows a short clip's end: zeros, or the clip again

SHAPE = (120, 20, 20, 33)  # time, rows, columns and values
CROP = 15
BINS = 8

# In a mirror, x runs the other way. So does the horizontal flow, so in its gradient it is y that changes sign.
_X_FLIPPED = (4 - np.arange(BINS)) % BINS
_Y_FLIPPED = -np.arange(BINS) % BINS
_MIRRORED = np.concatenate([_X_FLIPPED, 8 + _X_FLIPPED, [16], 17 + _Y_FLIPPED, 25 + _X_FLIPPED])


def padded(descriptors: np.ndarray, fill: Fill = "constant") -> np.ndarray:
    return np.pad(descriptors, [(0, SHAPE[0] - len(descriptors)), (0, 0), (0, 0), (0, 0)], fill)


def random_crop(descriptors: np.ndarray, fill: Fill, steps: int, random: np.random.Generator) -> np.ndarray:
    """From the padded clip, so that training meets all that `five_crops` will show."""
    top, left = random.integers(SHAPE[1] - CROP + 1, size=2)
    start = random.integers(SHAPE[0] - steps + 1)
    return padded(descriptors[:, top : top + CROP, left : left + CROP], fill)[start : start + steps]


def five_crops(descriptors: np.ndarray, fill: Fill) -> np.ndarray:
    """The corners and the middle. None is mirrored, which would blur left and right."""
    corners = (0, 0), (0, 5), (5, 0), (5, 5), (2, 2)
    whole = padded(descriptors, fill)
    return np.stack([whole[:, top : top + CROP, left : left + CROP] for top, left in corners], dtype="float32")


def mirrored(descriptors: np.ndarray) -> np.ndarray:
    """The descriptors of the clip flipped left to right."""
    return descriptors[..., ::-1, :].take(_MIRRORED, axis=-1)
