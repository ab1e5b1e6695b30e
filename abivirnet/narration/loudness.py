"""Loudness as EBU R 128 has it, and a limit on peaks. FFmpeg's filters do both."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from typing import NamedTuple, cast

import av
import numpy as np

from abivirnet.video.sound import as_frames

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
    for frame in _filtered(pieces, layout, "ebur128", "metadata=1"):
        if "lavfi.r128.M" in frame.metadata:
            momentary.append(float(frame.metadata["lavfi.r128.M"]))
            whole = float(frame.metadata["lavfi.r128.I"])
    return Loudness(whole, np.nan_to_num(momentary, nan=SILENCE))


def limited(pieces: Iterable[np.ndarray], layout: str) -> Iterator[np.ndarray]:
    options = f"limit={_CEILING}:level=false:latency=true"
    return (frame.to_ndarray() for frame in _filtered(pieces, layout, "alimiter", options))


def _filtered(pieces: Iterable[np.ndarray], layout: str, name: str, options: str) -> Iterator[av.AudioFrame]:
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(sample_rate=RATE, format="fltp", layout=layout, time_base=Fraction(1, RATE)),
        graph.add(name, options),
        graph.add("aformat", "sample_fmts=fltp"),
        graph.add("abuffersink"),
    ).configure()
    for frame in chain(as_frames(pieces, RATE, layout), [None]):
        graph.push(frame)
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                yield cast(av.AudioFrame, graph.pull())
