"""Which files browsers play, and a small copy of one that they do not."""

import heapq
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import Colorspace

from abivirnet.base.files import atomic_write
from abivirnet.video.clip import Clip
from abivirnet.video.container import open_video, timed_frames, video_streams
from abivirnet.video.display import Display
from abivirnet.video.packets import decode_all, no_frames
from abivirnet.video.sound import SAMPLE_RATE, stereo_samples

# What every current browser plays, in each kind of file.
_MP4 = {"h264", "vp9", "av1", "aac", "mp3", "opus", "flac"}
_WEBM = {"vp8", "vp9", "av1", "opus", "vorbis"}
_PIXEL_FORMATS = {"yuv420p", "yuvj420p"}

_LINES = 480
_LEAST_FRAME_SECONDS = 0.03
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


def write_playable_copy(path: Path, copy: Path) -> None:
    """H.264 and AAC in an MP4, of up to 480 lines, with each frame at the time that it has in the original."""
    with (
        atomic_write(copy) as scratch,
        av.open(str(scratch.absolute()), "w", options={"movflags": "faststart"}) as output,
    ):
        packets = heapq.merge(_picture(path, output), _sound(path, output), key=lambda timed: timed[0])
        for _, packet in packets:
            output.mux(packet)


def _picture(path: Path, output: av.container.OutputContainer) -> Iterator[tuple[float, av.Packet]]:
    frames = _small_frames(path)
    if (first := next(frames, None)) is None:
        raise no_frames(Clip(path))
    stream = output.add_stream("libx264", 30, {"preset": "veryfast", "crf": "28", "g": "60", "bf": "0"})
    stream.codec_context.width = first.width
    stream.codec_context.height = first.height
    stream.codec_context.time_base = _TICK
    stream.codec_context.colorspace = _BT601
    first.pts = 0  # if the sound begins earlier, this frame is held until its own time
    for frame in chain([first], frames, [None]):
        yield from ((float((packet.dts or 0) * packet.time_base), packet) for packet in stream.encode(frame))


def _small_frames(path: Path) -> Iterator[av.VideoFrame]:
    with open_video(path) as stream:
        display = Display(stream, most_lines=_LINES)
        next_start = 0.0
        shown = None
        end = 0.0
        for start, end, frame in timed_frames(stream, decode_all(stream, Clip(path))):  # noqa: B007
            if start >= next_start:
                next_start = start + _LEAST_FRAME_SECONDS
                shown = display(frame)
                yield _frame_at(start, shown)
        if shown is not None and end - _LEAST_FRAME_SECONDS > next_start:  # a last frame that is held
            yield _frame_at(end - _LEAST_FRAME_SECONDS, shown)


def _frame_at(seconds: float, picture: np.ndarray) -> av.VideoFrame:
    height, width = (side + side % 2 for side in picture.shape[:2])  # H.264 needs even sides
    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
    frame = frame.reformat(width, height, "yuv420p", dst_colorspace=Colorspace.ITU601, threads=1)
    frame.pts = round(seconds / _TICK)
    frame.time_base = _TICK
    return frame


def _sound(path: Path, output: av.container.OutputContainer) -> Iterator[tuple[float, av.Packet]]:
    pieces = stereo_samples(path)
    if (first := next(pieces, None)) is None:
        return
    stream = output.add_stream("aac", SAMPLE_RATE, layout="stereo")
    stream.codec_context.bit_rate = 96_000
    written = 0
    for samples in chain([first], pieces):
        frame = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
        frame.sample_rate = SAMPLE_RATE
        frame.time_base = Fraction(1, SAMPLE_RATE)
        frame.pts = written
        written += frame.samples
        yield from ((written / SAMPLE_RATE, packet) for packet in stream.encode(frame))
    yield from ((written / SAMPLE_RATE, packet) for packet in stream.encode())
