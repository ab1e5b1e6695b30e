"""Attention measured against an even share for every frame, so that a small lead looks small."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_LEAST_RANGE = 3  # even shares that a bar has room for
_STANDS_OUT = 1.5  # even shares


class Bar(NamedTuple):
    share: float
    times_even: float
    height: float  # from 0 to 1
    stands_out: bool


class AttentionScale:
    """One scale for all the words of a caption."""

    def __init__(self, attention: np.ndarray) -> None:
        frames = attention.shape[1]
        top = max(_LEAST_RANGE, float(attention.max(initial=0)) * frames)
        self.even_height = 1 / top
        self.bars = [
            [Bar(share, share * frames, share * frames / top, share * frames >= _STANDS_OUT) for share in shares]
            for shares in attention.tolist()
        ]
        self.has_peak = any(bar.stands_out for bars in self.bars for bar in bars)


def frame_labels(times: Sequence[float], frames: int) -> list[str]:
    """Their times, with the digits that tell them apart; or else their numbers."""
    if not len(times):
        return [str(number) for number in range(1, frames + 1)]
    digits = 1 if len({round(seconds, 1) for seconds in times}) == len(set(times)) else 2
    return [f"{seconds:.{digits}f} s" for seconds in times]
