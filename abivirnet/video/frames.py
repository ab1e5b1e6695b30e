"""Reads a few evenly spaced frames of a video, decoding as little else as it can."""

from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import av
import numpy as np

from abivirnet._errors import AbivirnetError
from abivirnet._files import PathLike
from abivirnet._progress import log
from abivirnet.video.container import Display, open_video
from abivirnet.video.sampling import evenly_spaced, evenly_timed

Prepared = TypeVar("Prepared")


def read_frames(path: PathLike, count: int) -> np.ndarray:
    """Returns `count` evenly spaced frames as uint8 RGB `(count, height, width, 3)`, or all of a shorter clip's."""
    return np.stack(map_frames(path, count, lambda picture: picture))


def map_frames(path: PathLike, count: int, prepare: Callable[[np.ndarray], Prepared]) -> list[Prepared]:
    """Like `read_frames`, but keeps only what `prepare` makes of each frame, so large frames do not pile up."""
    if count < 1:
        raise ValueError(f"`count` must be at least 1. Received: count={count}")
    path = Path(path)
    packets = _list_packets(path)
    frames = _decode_by_time(path, packets, count, prepare) if packets else None
    return frames or _decode_by_counting(path, count, prepare)


@dataclass(frozen=True)
class _Packets:
    """A stream's packets in file order."""

    times: np.ndarray
    keyframes: np.ndarray  # indices
    shown: np.ndarray  # False for what an edit list cuts


def _packets(stream: av.VideoStream) -> Iterator[av.Packet]:
    assert isinstance(stream.container, av.container.InputContainer)
    try:
        yield from (packet for packet in stream.container.demux(stream) if packet.size)
    except (av.InvalidDataError, av.EOFError):
        return  # a cut-off file ends here


def _list_packets(path: Path) -> _Packets | None:
    """Reads the packets' headers, since a file's own frame count may be missing or wrong. None if times are absent."""
    times, keyframes, shown = array("q"), array("q"), array("b")
    with open_video(path) as stream:
        for index, packet in enumerate(_packets(stream)):
            if packet.pts is None or packet.is_corrupt:
                return None
            times.append(packet.pts)
            shown.append(not packet.is_discard)
            if packet.is_keyframe:
                keyframes.append(index)
        if len(times) < stream.frames and stream.container.format.name != "avi":  # AVI counts its empty frames too
            return None
    if not keyframes or not any(shown) or len(np.unique(times)) < len(times):
        return None
    return _Packets(np.asarray(times), np.asarray(keyframes), np.asarray(shown, bool))


def _decode_by_time(
    path: Path, packets: _Packets, count: int, prepare: Callable[[np.ndarray], Prepared]
) -> list[Prepared] | None:
    """Decodes only from the keyframe before each wanted frame. None if the frames do not match their packets."""
    by_time = np.flatnonzero(packets.shown)[np.argsort(packets.times[packets.shown])]
    targets = by_time[evenly_timed(packets.times[by_time], count)]
    needed = np.zeros(len(packets.times), bool)
    for target in targets:
        # By time as well as by position: in an open group, a frame may lean on the group before.
        keys = packets.keyframes[packets.keyframes <= target]
        keys = keys[packets.times[keys] <= packets.times[target]]
        needed[keys[-1] if len(keys) else 0 : target + 1] = True
    wanted = packets.times[targets].tolist()
    found: dict[int, Prepared] = {}
    with open_video(path) as stream:
        display, latest = Display(stream), None
        try:
            for frame in _decode_needed(stream, needed[: targets.max() + 1], set(wanted)):
                if frame.pts is None or (latest is not None and frame.pts <= latest):
                    return None  # times in decoding order, as AVI gives them
                latest = frame.pts
                if frame.pts in wanted:
                    found[frame.pts] = prepare(display(frame))
        except av.InvalidDataError:
            return None
    return [found[time] for time in wanted] if found.keys() == set(wanted) else None


def _decode_needed(stream: av.VideoStream, needed: np.ndarray, wanted: set[int]) -> Iterator[av.VideoFrame]:
    decoder, running = stream.codec_context, False
    may_skip = decoder.name in ("h264", "hevc") and stream.container.format.name != "avi"
    for is_needed, packet in zip(needed.tolist(), _packets(stream), strict=False):
        if is_needed:
            if may_skip:
                decoder.skip_frame = "DEFAULT" if packet.pts in wanted else "NONREF"
            yield from decoder.decode(packet)
        elif running:
            yield from decoder.decode(None)
            decoder.flush_buffers()
        running = is_needed
    yield from decoder.decode(None)


def _decode_all(stream: av.VideoStream) -> Iterator[av.VideoFrame | None]:
    """Every frame in order, with None for each packet that is damaged."""
    for packet in _packets(stream):
        try:
            yield from stream.codec_context.decode(packet)
        except av.InvalidDataError:
            yield None
    yield from stream.codec_context.decode(None)


def _decode_by_counting(path: Path, count: int, prepare: Callable[[np.ndarray], Prepared]) -> list[Prepared]:
    """The slow, sure way: counts what decodes, then decodes again and picks."""
    with open_video(path) as stream:
        total = damaged = 0
        for frame in _decode_all(stream):
            total, damaged = total + (frame is not None), damaged + (frame is None)
        if not total:
            raise AbivirnetError(f"{path} has no frame that can be decoded. Check that it plays.")
        if damaged or total < stream.frames:
            log.warning(f"{path} is damaged or cut short. Using the {total} frames that decode.")
    wanted = set(evenly_spaced(total, count))
    with open_video(path) as stream:
        display = Display(stream)
        frames = (frame for frame in _decode_all(stream) if frame is not None)
        return [prepare(display(frame)) for index, frame in enumerate(frames) if index in wanted]
