"""Reads a few evenly spaced frames of a clip, decoding as little else as it can."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TypeVar

import av
import numpy as np

from abivirnet.base.files import PathLike
from abivirnet.base.messages import AbivirnetError
from abivirnet.video.clip import Clip
from abivirnet.video.container import open_video, stored_size, timed_frames
from abivirnet.video.display import Display
from abivirnet.video.packets import Mismatch, PacketIndex, decode_all, decode_needed, index_packets, no_frames
from abivirnet.video.pictures import frame_times, is_picture_file, pictures_in, read_pictures
from abivirnet.video.sampling import evenly_spaced, evenly_timed
from abivirnet.video.sizes import room_for

Prepared = TypeVar("Prepared")
Timed = list[tuple[float | None, Prepared]]  # seconds. Still pictures and frames in memory have none

_THREADS = 2


def read_frames(path: PathLike, count: int) -> np.ndarray:
    """Returns `count` evenly spaced frames as uint8 RGB `(count, height, width, 3)`, or all of a shorter clip's.

    `path` is a video file, a folder of numbered pictures, or one picture.
    """
    return np.stack(map_frames(Clip(Path(path), whole=True), count, lambda picture: picture))


def map_frames(clip: Clip, count: int, prepare: Callable[[np.ndarray], Prepared]) -> list[Prepared]:
    """Like `read_frames`, but keeps only what `prepare` makes of each frame, so large frames do not pile up."""
    return [frame for _, frame in map_timed_frames(clip, count, prepare)]


def map_timed_frames(clip: Clip, count: int, prepare: Callable[[np.ndarray], Prepared]) -> Timed[Prepared]:
    """The same, each with its time in the video."""
    if count < 1:
        raise ValueError(f"`count` must be at least 1. Received: count={count}")
    if is_pictures(clip):
        return read_chosen_pictures(clip, lambda times: evenly_timed(times, count), prepare)
    packets = index_packets(clip)
    frames = decode_by_time(clip, packets, count, prepare) if packets else None
    return frames or _decode_by_counting(clip, count, prepare)


def map_first_frames(clip: Clip, count: int, prepare: Callable[[np.ndarray], Prepared]) -> list[Prepared]:
    """Like `map_frames`, but for the first `count` frames, one after the other."""
    if is_pictures(clip):
        return [frame for _, frame in read_chosen_pictures(clip, lambda times: range(min(len(times), count)), prepare)]
    with open_decoder(clip) as (stream, display):
        frames = [prepare(display(frame)) for frame in islice(decode_all(stream, clip, warn=True), count)]
    return frames or map_frames(clip, 1, prepare)  # a span may lie between two frames


def is_pictures(clip: Clip) -> bool:
    return clip.frames is not None or clip.path.is_dir() or is_picture_file(clip.path)


@contextmanager
def open_decoder(clip: Clip) -> Iterator[tuple[av.VideoStream, Display]]:
    with open_video(clip.path) as stream, room_for(*stored_size(stream)):
        try:
            yield stream, Display(stream, clip.whole)
        finally:
            stream.codec_context.flush_buffers()  # its frames, before the next thread's turn


def read_chosen_pictures(
    clip: Clip, choose: Callable[[np.ndarray], Sequence[int]], prepare: Callable[[np.ndarray], Prepared]
) -> Timed[Prepared]:
    """`choose` picks frames by their times."""
    if clip.frames is not None:
        return [(None, prepare(clip.frames[index])) for index in choose(np.arange(len(clip.frames)))]
    files = pictures_in(clip.path) if clip.path.is_dir() else [clip.path]
    if not files:
        raise AbivirnetError(f"{clip.path} is a folder with no pictures. Name a video file or a folder of frames.")
    if clip.span:
        raise AbivirnetError(f"{clip.path} has no times, so a span cannot be taken from it. Give the video file.")
    if not clip.path.is_dir():
        milliseconds = frame_times(clip.path)
        chosen = choose(milliseconds)
        seconds = [float(milliseconds[index]) / 1000 if len(milliseconds) > 1 else None for index in chosen]
        return list(zip(seconds, map(prepare, read_pictures(clip.path, chosen, whole=clip.whole)), strict=True))
    prepared: Timed[Prepared] = []
    size = None  # the first's
    for index in choose(np.arange(len(files))):
        (picture,) = read_pictures(files[index], size=size, whole=clip.whole)
        size = picture.shape[:2]
        prepared.append((None, prepare(picture)))
    return prepared


def decode_by_time(
    clip: Clip, packets: PacketIndex, count: int, prepare: Callable[[np.ndarray], Prepared]
) -> Timed[Prepared] | None:
    """Decodes only from the keyframe before each wanted frame. None if the frames do not match their packets."""
    by_time = np.flatnonzero(packets.shown)[np.argsort(packets.times[packets.shown])]
    targets = by_time[evenly_timed(packets.times[by_time], count)]
    starts = np.zeros_like(targets)
    for place, target in enumerate(targets):
        # By time as well as by position: in an open group, a frame may lean on the group before.
        keys = packets.keyframes[packets.keyframes <= target]
        starts[place] = keys[packets.times[keys] <= packets.times[target]].max(initial=0)

    def decode(share: np.ndarray) -> dict[int, Prepared]:
        needed = np.zeros(len(packets.times), bool)
        wanted = set(packets.times[targets[share]].tolist())
        for start, target in zip(starts[share], targets[share], strict=True):
            needed[start : target + packets.reach + 1] = True
        with open_decoder(clip) as (stream, display):
            frames = decode_needed(stream, clip, np.trim_zeros(needed, "b"), wanted)
            try:
                return {time: prepare(display(frame)) for time, frame in frames if time in wanted}
            except (av.FFmpegError, Mismatch):
                return {}

    # Groups of pictures decode independently, so they are dealt to the threads in turn.
    turns = np.unique(starts, return_inverse=True)[1] % _THREADS
    with ThreadPoolExecutor(_THREADS) as pool:
        shares = pool.map(decode, [turns == turn for turn in np.unique(turns)])
        found = {time: frame for share in shares for time, frame in share.items()}
    wanted = packets.times[targets].tolist()
    if found.keys() != set(wanted):
        return None
    return [(seconds, found[time]) for seconds, time in zip(packets.seconds[targets].tolist(), wanted, strict=True)]


def _decode_by_counting(clip: Clip, count: int, prepare: Callable[[np.ndarray], Prepared]) -> Timed[Prepared]:
    """The slow, sure way: counts what decodes, then decodes again and picks."""
    with open_decoder(clip) as (stream, _):
        total = sum(1 for _ in decode_all(stream, clip, warn=True))
    if not total:
        raise no_frames(clip)
    wanted = set(evenly_spaced(total, count))
    with open_decoder(clip) as (stream, display):
        frames = enumerate(timed_frames(stream, decode_all(stream, clip)))
        return [(start, prepare(display(frame))) for index, (start, _, frame) in frames if index in wanted]
