"""Reads a few pairs of close frames, spread over a clip."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Generic, NamedTuple

import av
import numpy as np

from abivirnet.base.messages import AbivirnetError
from abivirnet.video.clip import Clip, Span
from abivirnet.video.container import open_video, timed_frames
from abivirnet.video.frames import Prepared, decode_by_time, is_pictures, open_decoder, read_chosen_pictures
from abivirnet.video.packets import PacketIndex, decode_all, index_packets, no_frames
from abivirnet.video.pictures import frame_times, pictures_in

_GAP = 0.19  # seconds: a slow pan shows by then, and a fast one can still be followed
_ASSUMED_RATE = 25  # frames a second, where they have no times
_LONG = 60  # seconds, beyond which seeking costs less than reading every packet's header
_WINDOW = 1.5  # seconds read after each seek
_MOST_IN_ORDER = 250  # frames, where seeking is not possible


class Pair(NamedTuple, Generic[Prepared]):
    first: Prepared
    second: Prepared
    seconds: float  # between them


def map_pairs(clip: Clip, count: int, prepare: Callable[[np.ndarray], Prepared]) -> list[Pair[Prepared]]:
    """What `prepare` makes of up to `count` pairs of frames. A single picture gives none."""
    if is_pictures(clip):
        return _from_pictures(clip, count, prepare)
    pairs = []
    for window in _windows(clip, count):
        with suppress(AbivirnetError):  # the header or the span may promise more than there is
            pairs += _from_video(clip._replace(span=window), 1, prepare)
    return pairs or _from_video(clip, count, prepare)


def _windows(clip: Clip, count: int) -> list[Span]:
    """Short spans spread over a long clip. A short clip has none."""
    with open_video(clip.path) as stream:
        length = (getattr(stream.container, "duration", None) or 0) / av.time_base
    start, end = clip.span or (0, length)
    end = min(end, length or end)
    if end - start <= _LONG:
        return []
    return [(middle - _WINDOW / 2, middle + _WINDOW / 2) for middle in _middles(start, end, count).tolist()]


def _middles(start: float, end: float, count: int) -> np.ndarray:
    """Of `count` equal parts, which keeps clear of a fade at either end."""
    return start + (end - start) * (np.arange(count) + 0.5) / count


def _choose(seconds: np.ndarray, count: int) -> np.ndarray:
    """`(pairs, 2)` indices into the frames' sorted times."""
    gap = min(_GAP, (seconds[-1] - seconds[0]) / 3)  # so that a few frames still give several pairs
    firsts = np.unique(np.searchsorted(seconds, _middles(seconds[0], seconds[-1] - gap, count), side="right") - 1)
    partners = np.searchsorted(seconds, seconds[firsts] + gap).clip(max=len(seconds) - 1)
    return np.stack([firsts, partners], axis=1)[seconds[partners] > seconds[firsts]]


def _paired(chosen: np.ndarray, seconds: np.ndarray, frames: list[Prepared]) -> list[Pair[Prepared]]:
    """`frames` holds each chosen frame once, in order."""
    frame_at = dict(zip(np.unique(chosen), frames, strict=True))
    return [Pair(frame_at[one], frame_at[other], float(seconds[other] - seconds[one])) for one, other in chosen]


def _from_pictures(clip: Clip, count: int, prepare: Callable[[np.ndarray], Prepared]) -> list[Pair[Prepared]]:
    if clip.frames is not None:
        seconds = np.arange(len(clip.frames)) / _ASSUMED_RATE
    elif clip.path.is_dir():
        seconds = np.arange(len(pictures_in(clip.path))) / _ASSUMED_RATE
    else:
        seconds = frame_times(clip.path) / 1000
    chosen = _choose(seconds, count) if len(seconds) else np.empty((0, 2), int)
    timed = read_chosen_pictures(clip, lambda _: np.unique(chosen).tolist(), prepare)
    return _paired(chosen, seconds, [frame for _, frame in timed])


def _from_video(clip: Clip, count: int, prepare: Callable[[np.ndarray], Prepared]) -> list[Pair[Prepared]]:
    packets = index_packets(clip)
    pairs = _by_seeking(clip, packets, count, prepare) if packets else None
    return _in_order(clip, count, prepare) if pairs is None else pairs


def _by_seeking(
    clip: Clip, packets: PacketIndex, count: int, prepare: Callable[[np.ndarray], Prepared]
) -> list[Pair[Prepared]] | None:
    """None if the frames do not match their packets."""
    by_time = np.flatnonzero(packets.shown)[np.argsort(packets.times[packets.shown])]
    seconds = packets.seconds[by_time]
    chosen = _choose(seconds, count)
    if not len(chosen):
        return []
    is_chosen = np.zeros_like(packets.shown)
    is_chosen[by_time[chosen]] = True
    timed = decode_by_time(clip, replace(packets, shown=is_chosen), int(is_chosen.sum()), prepare)
    return None if timed is None else _paired(chosen, seconds, [frame for _, frame in timed])


def _in_order(clip: Clip, count: int, prepare: Callable[[np.ndarray], Prepared]) -> list[Pair[Prepared]]:
    """From the start of a clip that is damaged or has no timestamps. Decodes once for the times, and again to pick."""
    with open_decoder(clip) as (stream, _):
        timed = islice(timed_frames(stream, decode_all(stream, clip)), _MOST_IN_ORDER)
        seconds = np.array([start for start, _, _ in timed])
    if not len(seconds):
        raise no_frames(clip)
    chosen = _choose(seconds, count)
    with open_decoder(clip) as (stream, display):
        frames = enumerate(islice(decode_all(stream, clip), len(seconds)))
        return _paired(chosen, seconds, [prepare(display(frame)) for index, frame in frames if index in chosen])
