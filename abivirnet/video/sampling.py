"""Which frames stand for a clip."""

import numpy as np


def evenly_spaced(total: int, count: int) -> list[int]:
    """`count` indices from the first of `total` items to the last, or all of them. A single one is the middle."""
    if total <= count:
        return list(range(total))
    if count == 1:
        return [(total - 1) // 2]
    return [index * (total - 1) // (count - 1) for index in range(count)]


def middles(total: int, count: int) -> list[int]:
    """The index in the middle of each of `count` equal parts of `total` items."""
    return [total * (2 * part + 1) // (2 * count) for part in range(count)]


def evenly_timed(times: np.ndarray, count: int) -> list[int]:
    """The indices of the frames on screen at `count` evenly spaced moments, given the frames' sorted integer times."""
    gaps = np.diff(times)
    # Containers round times, which is not a variable frame rate.
    if len(times) <= count or gaps.max() - gaps.min() <= max(1, gaps.min() // 8):
        return evenly_spaced(len(times), count)
    span = int(times[-1] - times[0])
    offsets = [index * span // (count - 1) for index in range(count)] if count > 1 else [span // 2]
    return (np.searchsorted(times, times[0] + np.array(offsets), side="right") - 1).tolist()
