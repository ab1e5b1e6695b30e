"""MPEG transport and program streams. They have no index, and their clock starts again where files were joined."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import av

from abivirnet.base.files import file_key
from abivirnet.video.container import demux, open_video

_LONGEST_GAP = 60  # seconds without a frame. A longer one is a jump of the clock
_LONGEST_GAP_AT_A_BREAK = 1  # where the demuxer has just seen the packets' own count break
_PACKETS_AFTER_A_BREAK = 3


class Keyframe(NamedTuple):
    time: int
    position: int  # in bytes
    shift: int  # from the file's clock there to the time of playing


def is_mpeg(stream: av.VideoStream) -> bool:
    return stream.container.format.name in ("mpeg", "mpegts")


def is_joined(path: Path) -> bool:
    with open_video(path) as stream:
        return is_mpeg(stream) and any(keyframe.shift for keyframe in keyframes_of(path))


def mpeg_packets(stream: av.VideoStream, path: Path, start: float) -> Iterator[av.Packet]:
    """From a keyframe before the tick `start`, with times that run on across any joins."""
    keyframes = keyframes_of(path)
    # One more than is needed, since the first after a jump into the bytes may be lost.
    before = bisect_right(keyframes, start, key=lambda keyframe: keyframe.time) - 2
    shift = 0
    if before > 0:
        assert isinstance(stream.container, av.container.InputContainer)
        stream.container.seek(keyframes[before].position, unsupported_byte_offset=True)
        shift = keyframes[before].shift
    has_joins = any(keyframe.shift for keyframe in keyframes)
    for packet, _ in _retimed(stream, shift):
        if has_joins:
            packet.is_corrupt = False  # as the demuxer marks the packet before a join
        yield packet


def keyframes_of(path: Path) -> list[Keyframe]:
    return _keyframes(path, *file_key(path))


@lru_cache(maxsize=16)  # so that a video's many spans take one pass over it
def _keyframes(path: Path, *version: object) -> list[Keyframe]:
    with open_video(path) as stream:
        return [
            Keyframe(packet.pts, packet.pos, shift)
            for packet, shift in _retimed(stream, 0)
            if packet.is_keyframe and packet.pts is not None and packet.pos is not None
        ]


def _retimed(stream: av.VideoStream, shift: int) -> Iterator[tuple[av.Packet, int]]:
    broken_at = -math.inf
    last = None
    step = 1
    for number, packet in enumerate(demux(stream)):
        if packet.is_corrupt:
            broken_at = number
        longest_gap = _LONGEST_GAP_AT_A_BREAK if number - broken_at <= _PACKETS_AFTER_A_BREAK else _LONGEST_GAP
        if packet.dts is not None:
            if last is not None:
                gap = packet.dts + shift - last
                if 0 <= gap * (stream.time_base or 1) <= longest_gap:
                    step = gap or step
                else:
                    shift += step - gap
            packet.dts = last = packet.dts + shift
        if packet.pts is not None:
            packet.pts += shift
        yield packet, shift
