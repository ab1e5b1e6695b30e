"""A video stream's packets: an index of them, and decoding all or only some."""

import heapq
import math
from array import array
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, takewhile

import av
import numpy as np

from abivirnet.base.messages import AbivirnetError, log
from abivirnet.video.alpha import decoder_of, has_alpha_beside, with_orientation
from abivirnet.video.clip import Clip, Span
from abivirnet.video.container import demux, first_tick, open_video
from abivirnet.video.mpeg import is_mpeg, mpeg_packets

_MOST_REORDERED = 16
_END_TOLERANCE = 0.25  # seconds
_LONGEST_OVERRUN = 60  # seconds, beyond twice the video's length


class Mismatch(Exception):
    """The frames that came out are not those of the packets that went in."""


@dataclass(frozen=True)
class PacketIndex:
    """A clip's packets in file order."""

    times: np.ndarray
    keyframes: np.ndarray  # indices
    shown: np.ndarray  # False outside the span, and for what an edit list cuts
    reach: int  # how many packets later than its time says a frame may be stored
    seconds: np.ndarray  # the times, on a player's clock


def tick_range(stream: av.VideoStream, span: Span | None) -> tuple[float, float]:
    """A span in the stream's own units of time."""
    if span is None or not stream.time_base:
        return -math.inf, math.inf
    start, end = (round(seconds / stream.time_base) + first_tick(stream) for seconds in span)
    return start, end


def read_packets(stream: av.VideoStream, clip: Clip) -> Iterator[av.Packet]:
    """The packets of the whole stream, or from a keyframe before the clip's span to its end."""
    start, end = tick_range(stream, clip.span)
    assert isinstance(stream.container, av.container.InputContainer)
    if is_mpeg(stream):
        packets = mpeg_packets(stream, clip.path, start)
    else:
        if start > (stream.start_time or 0):
            stream.container.seek(int(start), stream=stream)
        packets = demux(stream)
    if has_alpha_beside(stream):
        packets = with_orientation(stream, packets)
    return takewhile(lambda packet: packet.dts is None or packet.dts <= end, packets)


def index_packets(clip: Clip) -> PacketIndex | None:
    """Reads the packets' headers, since a file's own frame count may be missing or wrong. None if they cannot serve."""
    times = array("q")
    keyframes = array("q")
    kept = array("b")
    with open_video(clip.path) as stream:
        start, end = tick_range(stream, clip.span)
        for index, packet in enumerate(read_packets(stream, clip)):
            if packet.pts is None or packet.is_corrupt:
                return None
            times.append(packet.pts)
            kept.append(not packet.is_discard)
            if packet.is_keyframe:
                keyframes.append(index)
            last_duration = packet.duration or 0
        if not keyframes or (clip.span is None and _is_cut_short(stream, len(times), max(times) + last_duration)):
            return None
        ticks = np.asarray(times)
        reach = _MOST_REORDERED if stream.codec_context.has_b_frames and not has_true_times(stream) else 0
        if start > ticks.max() + max(last_duration, 1):
            raise no_frames(clip)
        seconds = (ticks - first_tick(stream)) * float(stream.time_base or 0)
        length = float((int(ticks.max()) + last_duration - first_tick(stream)) * (stream.time_base or 0))
        if clip.span and clip.span[1] > 2 * length + _LONGEST_OVERRUN:
            log.warning(f"{clip.path} ends at {length:.1f} s, and a span at {clip.span[1]:g} s. Are those seconds?")
    first = ticks[ticks <= start].max(initial=ticks.min())  # the frame that is on screen as the span starts
    shown = np.asarray(kept, bool) & (ticks >= first) & ((ticks < end) | (ticks == first))
    return (
        PacketIndex(ticks, np.asarray(keyframes), shown, reach, seconds)
        if shown.any() and len(np.unique(ticks)) == len(ticks)
        else None
    )


def _is_cut_short(stream: av.VideoStream, frames: int, last_tick: int) -> bool:
    """Whether the header promises more than there is. AVI counts its empty frames too, so there, time tells."""
    if is_mpeg(stream):  # which has no header, and whose length is a guess
        return False
    if stream.frames and stream.container.format.name != "avi":
        # A file that was trimmed by copying also counts the frames that it no longer shows.
        end = (stream.start_time or 0) + (stream.duration or math.inf)
        return frames < stream.frames and (end - last_tick) * (stream.time_base or 1) > _END_TOLERANCE
    rate = stream.average_rate
    container = stream.container
    promised: float | None = float(stream.frames / rate) if stream.frames and rate else None
    if promised is None and (tag := stream.metadata.get("DURATION", "")).count(":") == 2:  # as Matroska states it
        with suppress(ValueError):
            promised = sum(float(part) * unit for part, unit in zip(tag.split(":"), (3600, 60, 1), strict=True))
    if promised is None and len(container.streams) == 1 and isinstance(container, av.container.InputContainer):
        promised = (container.duration or 0) / av.time_base
    return bool(promised and stream.time_base and last_tick * stream.time_base < promised - 1)


def no_frames(clip: Clip) -> AbivirnetError:
    if clip.span:
        return AbivirnetError(f"{clip.path} has no frame from {clip.span[0]:g} to {clip.span[1]:g} s. Check the times.")
    return AbivirnetError(f"{clip.path} has no frame that can be decoded. Check that it plays.")


def has_true_times(stream: av.VideoStream) -> bool:
    """AVI only numbers its packets, so where frames are reordered, a packet's time is not that of its frame."""
    return stream.container.format.name != "avi"


def decode_needed(
    stream: av.VideoStream, clip: Clip, needed: np.ndarray, wanted: set[int]
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Decodes the packets marked in `needed`, less the frames that are not `wanted` and that no other leans on.

    Yields frames with their times, and raises `Mismatch` if they do not come out as their packets promised.
    """
    decoder = decoder_of(stream)
    by_count = not has_true_times(stream)
    decoder.thread_count = 1  # the caller runs several decoders
    pending: list[int] = []
    latest = -math.inf

    def timed(packet: av.Packet | None) -> Iterator[tuple[int, av.VideoFrame]]:
        nonlocal latest
        for frame in decoder.decode(packet):
            time = heapq.heappop(pending) if by_count and pending else frame.pts
            if time is None or time <= latest:
                raise Mismatch
            latest = time
            yield time, frame
        if packet is None and pending:
            raise Mismatch

    running = False
    for is_needed, packet in zip(needed.tolist(), read_packets(stream, clip), strict=False):
        if is_needed:
            if by_count:
                heapq.heappush(pending, packet.pts or 0)
            elif decoder.name in ("h264", "hevc"):
                decoder.skip_frame = "DEFAULT" if packet.pts in wanted else "NONREF"
            yield from timed(packet)
        elif running:
            yield from timed(None)
            decoder.flush_buffers()
        running = is_needed
    yield from timed(None)


def decode_all(stream: av.VideoStream, clip: Clip, warn: bool = False) -> Iterator[av.VideoFrame]:
    """Every frame of the clip that decodes, in order."""
    decoder = decoder_of(stream)
    span = clip.span
    start, end = tick_range(stream, span)
    count = 0
    damaged = False
    has_keyframe = False  # a file that was trimmed by copying may begin with frames that lean on lost ones
    last_tick = 0
    for packet in chain(read_packets(stream, clip), [None]):
        has_keyframe |= bool(packet and packet.is_keyframe)
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError:  # each codec has its own errors for damage
            frames = []
            damaged |= has_keyframe
        damaged |= bool(packet and packet.is_corrupt)
        for frame in frames:
            if span and frame.pts is None:
                raise AbivirnetError("A video with no timestamps cannot be cut into spans. Copy it into an MP4 first.")
            if start <= (frame.pts or 0) < end:
                count += 1
                last_tick = max(last_tick, (frame.pts or 0) + frame.duration)
                yield frame
    if warn and count and (damaged or (span is None and _is_cut_short(stream, count, last_tick))):
        log.warning(f"{clip.path} is damaged or cut short. Using the {count} frames that decode.")
