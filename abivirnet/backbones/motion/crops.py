"""The parts of a clip's descriptors that the network takes."""

import numpy as np

SHAPE = (120, 20, 20, 33)  # time, rows, columns and values
CROP = 15
BINS = 8

# In a mirror, x runs the other way. So does the horizontal flow, so in its gradient it is y that changes sign.
_X_FLIPPED = (4 - np.arange(BINS)) % BINS
_Y_FLIPPED = -np.arange(BINS) % BINS
_MIRRORED = np.concatenate([_X_FLIPPED, 8 + _X_FLIPPED, [16], 17 + _Y_FLIPPED, 25 + _X_FLIPPED])


def padded(descriptors: np.ndarray) -> np.ndarray:
    """With zeros after a short clip's end."""
    return np.pad(descriptors, [(0, SHAPE[0] - len(descriptors)), (0, 0), (0, 0), (0, 0)])


def crop(descriptors: np.ndarray, top: int, left: int) -> np.ndarray:
    return padded(descriptors[:, top : top + CROP, left : left + CROP])


def five_crops(descriptors: np.ndarray) -> np.ndarray:
    """The corners and the middle. None is mirrored, which would blur left and right."""
    corners = (0, 0), (0, 5), (5, 0), (5, 5), (2, 2)
    return np.stack([crop(descriptors, *corner) for corner in corners], dtype="float32")


def mirrored(descriptors: np.ndarray) -> np.ndarray:
    """The descriptors of the clip flipped left to right."""
    return descriptors[..., ::-1, :].take(_MIRRORED, axis=-1)
