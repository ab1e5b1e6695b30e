"""Yao's low-level video features: histograms of gradients (HoG), flow (HoF) and motion boundaries (MBH)."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import cv2
import numpy as np

from abivirnet.backbones.motion.camera import object_flow
from abivirnet.backbones.motion.crops import BINS, SHAPE, padded
from abivirnet.video.clip import Clip
from abivirnet.video.frames import map_first_frames

_SIZE = (320, 240)  # width and height
_FRAMES = 240
_CELLS = 20 * 20
_THREADS = 2
_STILL = 0.4  # pixels a frame
# Added to each histogram's sum, for each pixel, so that noise is not scaled up to look like structure.
_FLOORS = np.array([1.0, 0.0, 0.02, 0.02])

_cell_of_pixel = np.arange(_SIZE[1])[:, None] // 12 * 20 + np.arange(_SIZE[0]) // 16
_FIRST_SLOTS = ((np.arange(4)[:, None, None] * _CELLS + _cell_of_pixel) * (BINS + 1)).ravel()


def motion_descriptors(frames: Iterable[np.ndarray]) -> np.ndarray:
    """Maps uint8 RGB frames of any size to float32 `(120, 20, 20, 33)`: time, rows, columns and values.

    The values are HoG (0-7), HoF (8-15), no motion (16), and the MBH of horizontal (17-24) and vertical flow (25-32).
    Bin k is centred k x 45 degrees from rightwards, turning towards downwards. Each histogram sums to at most 1.
    Only the first 240 frames count, and the time after a shorter clip's end is all zero.

    Example:
        >>> descriptors = motion_descriptors(np.zeros((4, 60, 80, 3), "uint8"))
        >>> descriptors.shape, descriptors[:3, 0, 0, 16].tolist()
        ((120, 20, 20, 33), [1.0, 1.0, 0.0])
    """
    return padded(_descriptors([_grey(frame) for frame in islice(frames, _FRAMES)]))


def read_descriptors(clip: Clip) -> np.ndarray:
    """As they are cached and as the network takes them: square roots in uint8, with no padding."""
    return np.rint(255 * np.sqrt(_descriptors(map_first_frames(clip, _FRAMES, _grey)))).astype("uint8")


def _grey(frame: np.ndarray) -> np.ndarray:
    frame = np.asarray(frame)
    if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or not frame.size:
        raise ValueError(f"A frame must be uint8 RGB (height, width, 3). Received: {frame.dtype} {frame.shape}")
    method = cv2.INTER_AREA if frame.shape[1] > _SIZE[0] else cv2.INTER_LINEAR
    return cv2.resize(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), _SIZE, interpolation=method)


def _descriptors(frames: Sequence[np.ndarray]) -> np.ndarray:
    if not frames:
        raise ValueError("There must be at least one frame. Received none.")

    def cuboids(first: int) -> np.ndarray:
        times = range(first, min(first + 2, len(frames)))
        pairs = [max(min(time, len(frames) - 2), 0) for time in times]  # the last frame has the flow that led to it
        flows = {pair: object_flow(frames[pair], frames[min(pair + 1, len(frames) - 1)]) for pair in set(pairs)}
        sums = np.mean([_histograms(frames[time], flows[pair]) for time, pair in zip(times, pairs, strict=True)], 0)
        hog, hof, mbh_x, mbh_y = sums / (sums.sum(-1, keepdims=True) + 16 * 12 * _FLOORS[:, None, None])
        return np.hstack([hog[:, :-1], hof, mbh_x[:, :-1], mbh_y[:, :-1]]).reshape(SHAPE[1:]).astype("float32")

    with ThreadPoolExecutor(_THREADS) as pool:
        return np.stack(list(pool.map(cuboids, range(0, len(frames), 2))))


def _histograms(frame: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """`(4 kinds, cells, 9)`. Each pixel's magnitude is shared between its two nearest bins. The ninth is no motion."""
    right, down = cv2.split(flow)
    across, along = (
        [cv2.Sobel(field, cv2.CV_32F, *axis, ksize=1) for field in (frame, right, down)] for axis in ((1, 0), (0, 1))
    )
    across.insert(1, right)
    along.insert(1, down)
    magnitude, angle = (part.reshape(4, -1) for part in cv2.cartToPolar(np.vstack(across), np.vstack(along)))
    is_still = magnitude[1] < _STILL
    magnitude[1, is_still] = 0
    place = angle.ravel() * np.float32(BINS / (2 * np.pi))
    lower = np.minimum(np.floor(place), BINS - 1)
    slots = _FIRST_SLOTS + lower.astype(int)
    whole, upper = (
        np.bincount(slots, weights, 4 * _CELLS * (BINS + 1)).reshape(4, _CELLS, -1)
        for weights in (magnitude.ravel(), magnitude.ravel() * np.minimum(place - lower, 1))
    )
    whole[..., :BINS] += np.roll(upper[..., :BINS], 1, axis=-1) - upper[..., :BINS]
    whole[1, :, BINS] = is_still.reshape(20, 12, 20, 16).sum(axis=(1, 3)).ravel()
    return np.maximum(whole, 0)
