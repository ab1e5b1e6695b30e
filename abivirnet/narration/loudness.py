"""Loudness as EBU R 128 has it, and a limit on peaks. FFmpeg's filters do both."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from abivirnet.video.sound import filtered

RATE = 48_000
SILENCE = -70.0  # LUFS

_READINGS_A_SECOND = 10
_CEILING = 0.79  # -2 dB, since encoding adds to peaks


class Loudness(NamedTuple):
    """In LUFS."""

    whole: float
    momentary: np.ndarray

    def loudest(self, start: float, end: float) -> float:
        """A reading is of the 0.4 s before it, so the first few are still of the speech that came before."""
        inside = self.momentary[int(start * _READINGS_A_SECOND) + 2 : int(end * _READINGS_A_SECOND) + 1]
        return float(inside.max(initial=SILENCE))


def measure(pieces: Iterable[np.ndarray], layout: str) -> Loudness:
    whole = SILENCE
    momentary = []
    for frame in filtered(pieces, RATE, layout, "ebur128", "metadata=1"):
        if "lavfi.r128.M" in frame.metadata:
            momentary.append(float(frame.metadata["lavfi.r128.M"]))
            whole = float(frame.metadata["lavfi.r128.I"])
    return Loudness(whole, np.nan_to_num(momentary, nan=SILENCE))


def limited(pieces: Iterable[np.ndarray], layout: str) -> Iterator[np.ndarray]:
    options = f"limit={_CEILING}:level=false:latency=true"
    return (frame.to_ndarray() for frame in filtered(pieces, RATE, layout, "alimiter", options))
