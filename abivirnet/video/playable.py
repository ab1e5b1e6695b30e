"""Which files browsers play, and writing ones that they do: a small copy of a video, or an excerpt."""

import heapq
import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import Colorspace

from abivirnet.base.files import atomic_write
from abivirnet.video.clip import Clip, Span
from abivirnet.video.container import open_video, timed_frames, video_streams
from abivirnet.video.display import Display
from abivirnet.video.packets import decode_all, no_frames
from abivirnet.video.sound import SAMPLE_RATE, encoded, stereo_samples

# What every current browser plays, in each kind of file. Safari plays AV1 only on recent hardware.
_MP4 = {"h264", "vp9", "aac", "mp3", "opus", "flac"}
_WEBM = {"vp8", "vp9", "opus", "vorbis"}
_PIXEL_FORMATS = {"yuv420p", "yuvj420p"}

_HELD_SECONDS = 0.03
_LEAD_SECONDS = 5
_ROUNDING = 0.001  # cues' times are in milliseconds
_TICK = Fraction(1, 1000)
_BT601 = 6  # in ITU-T H.273


def why_unplayable(path: Path) -> str | None:
    """What it is that some browsers do not play, as in "HEVC video"."""
    with open_video(path) as stream:
        layout = stream.container.format.name
        with path.open("rb") as file:
            is_webm = "webm" in layout and b"webm" in file.read(64)  # FFmpeg does not tell it from Matroska
        if not (is_webm or "mp4" in layout):
            return f"in the {layout.split(',')[0].upper()} format"
        played = _WEBM if is_webm else _MP4
        for one in (stream, *stream.container.streams.audio[:1]):
            codec = one.codec_context.codec.canonical_name if one.codec_context else "unknown"
            if codec not in played:
                return f"{codec.upper()} {one.type}" if one is stream else f"a video with {codec.upper()} sound"
        if (pixels := stream.codec_context.format) and pixels.name not in _PIXEL_FORMATS:
            return f"video with {pixels.name} pixels"
        return None if stream is video_streams(stream.container)[0] else "a file with several pictures"


class _Quality(NamedTuple):
    most_lines: int | None
    least_frame_seconds: float
    crf: int
    sound_bit_rate: int


_SMALL = _Quality(480, 0.03, 28, 96_000)
_FULL = _Quality(None, 0.002, 18, 192_000)


def write_playable_copy(path: Path, copy: Path, check: Callable[[], object] = lambda: None) -> None:
    """Of up to 480 lines, with each frame at the time that it has in the original. `check` may raise to stop it."""
    with atomic_write(copy) as scratch:
        _write(Clip(path), scratch, _SMALL, check)


def write_excerpt(path: Path, span: Span, excerpt: Path) -> None:
    """At full size. It is encoded anew, since a copy of the packets could start only at a keyframe."""
    _write(Clip(path, span), excerpt, _FULL, lambda: None)


def _write(clip: Clip, target: Path, quality: _Quality, check: Callable[[], object]) -> None:
    """H.264 and AAC in an MP4."""
    with av.open(str(target.absolute()), "w", options={"movflags": "faststart"}) as output:
        tracks = _picture(clip, output, quality), _sound(clip, output, quality)
        for _, packet in heapq.merge(*tracks, key=lambda timed: timed[0]):
            check()
            output.mux(packet)


def _picture(clip: Clip, output: av.container.OutputContainer, quality: _Quality) -> Iterator[tuple[float, av.Packet]]:
    frames = _frames(clip, quality)
    if (first := next(frames, None)) is None:
        raise no_frames(clip)
    stream = output.add_stream("libx264", 30, {"preset": "veryfast", "crf": str(quality.crf), "g": "60", "bf": "0"})
    stream.codec_context.width = first.width
    stream.codec_context.height = first.height
    stream.codec_context.time_base = _TICK
    stream.codec_context.colorspace = _BT601
    first.pts = 0  # if the sound begins earlier, this frame is held until its own time
    for frame in chain([first], frames, [None]):
        yield from ((float((packet.dts or 0) * packet.time_base), packet) for packet in stream.encode(frame))


def _frames(clip: Clip, quality: _Quality) -> Iterator[av.VideoFrame]:
    gap = quality.least_frame_seconds
    next_start = 0.0
    shown = None
    end = 0.0
    with open_video(clip.path) as stream:
        display = Display(stream, most_lines=quality.most_lines)
        for start, end, frame in _in_span(stream, clip):  # noqa: B007
            if start >= next_start:
                next_start = start + gap
                shown = display(frame)
                yield _frame_at(start, shown)
    if shown is not None and end - _HELD_SECONDS > next_start + _HELD_SECONDS - gap:  # a last frame that is held
        yield _frame_at(end - _HELD_SECONDS, shown)


def _in_span(stream: av.VideoStream, clip: Clip) -> Iterator[tuple[float, float, av.VideoFrame]]:
    """Timed from the span's start. In a video with few frames, the one on screen then may have begun long before."""
    first, last = clip.span or (0, math.inf)
    wider = clip._replace(span=(max(first - _LEAD_SECONDS, 0), last + 1)) if clip.span else clip
    before = None
    for start, end, frame in timed_frames(stream, decode_all(stream, wider)):
        if start >= last - _ROUNDING:
            break
        if start < first - _ROUNDING:
            before = frame
            continue
        if before and start > first + _HELD_SECONDS:
            yield 0, start - first, before
        before = None
        yield max(start - first, 0), min(end, last) - first, frame
    if before:
        yield 0, last - first, before


def _frame_at(seconds: float, picture: np.ndarray) -> av.VideoFrame:
    height, width = (side + side % 2 for side in picture.shape[:2])  # H.264 needs even sides
    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
    frame = frame.reformat(width, height, "yuv420p", dst_colorspace=Colorspace.ITU601, threads=1)
    frame.pts = round(seconds / _TICK)
    frame.time_base = _TICK
    return frame


def _sound(clip: Clip, output: av.container.OutputContainer, quality: _Quality) -> Iterator[tuple[float, av.Packet]]:
    pieces = stereo_samples(clip.path, clip.span)
    if (first := next(pieces, None)) is None:
        return
    stream = output.add_stream("aac", SAMPLE_RATE, layout="stereo")
    stream.codec_context.bit_rate = quality.sound_bit_rate
    yield from encoded(stream, chain([first], pieces))
