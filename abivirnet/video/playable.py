"""Which files browsers play, and a small copy of one that they do not."""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import Colorspace

from abivirnet._files import atomic_write
from abivirnet.video.clip import Clip
from abivirnet.video.container import demux, open_video, timed_frames, video_streams
from abivirnet.video.display import Display
from abivirnet.video.packets import decode_all, no_frames

# What every current browser plays, in each kind of file.
_MP4 = {"h264", "vp9", "av1", "aac", "mp3", "opus", "flac"}
_WEBM = {"vp8", "vp9", "av1", "opus", "vorbis"}
_PIXEL_FORMATS = {"yuv420p", "yuvj420p"}

_LINES = 480
_LEAST_FRAME_SECONDS = 0.03
_TICK = Fraction(1, 1000)
_BT601 = 6  # in ITU-T H.273
_SAMPLE_RATE = 44_100
_SILENCES = 0.1, 60  # seconds: a shorter gap in the sound is jitter, and a longer one is a join between streams


def why_unplayable(path: Path) -> str | None:
    """What it is that some browsers do not play, as in "HEVC video"."""
    with open_video(path) as stream:
        layout = stream.container.format.name
        is_webm = "webm" in layout and path.suffix.lower() == ".webm"  # FFmpeg does not tell it from Matroska
        if not (is_webm or "mp4" in layout):
            return f"in the {layout.split(',')[0].upper()} format"
        played = _WEBM if is_webm else _MP4
        for one in (stream, *stream.container.streams.audio[:1]):
            codec = one.codec_context.codec.canonical_name if one.codec_context else "unknown"
            if codec not in played:
                return f"{codec.upper()} {one.type}" if one is stream else f"a video with {codec.upper()} sound"
        if stream.format and stream.format.name not in _PIXEL_FORMATS:
            return f"video with {stream.format.name} pixels"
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
    stream.width, stream.height = first.width, first.height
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
    pieces = _samples(path)
    if (first := next(pieces, None)) is None:
        return
    stream = output.add_stream("aac", _SAMPLE_RATE, layout="stereo")
    stream.bit_rate = 96_000
    written = 0
    for samples in chain([first], pieces):
        frame = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
        frame.sample_rate = _SAMPLE_RATE
        frame.time_base = Fraction(1, _SAMPLE_RATE)
        frame.pts = written
        written += frame.samples
        yield from ((written / _SAMPLE_RATE, packet) for packet in stream.encode(frame))
    yield from ((written / _SAMPLE_RATE, packet) for packet in stream.encode())


def _samples(path: Path) -> Iterator[np.ndarray]:
    """The first sound track as stereo, from the start of the file, with silence in its gaps."""
    seconds = 0.0
    resamplers: dict[object, av.AudioResampler] = {}
    for stated, frame in _sound_frames(path):
        if stated is not None and _SILENCES[0] < stated - seconds < _SILENCES[1]:
            yield np.zeros((2, round((stated - seconds) * _SAMPLE_RATE)), "float32")
            seconds = stated
        seconds += frame.samples / frame.sample_rate
        frame.pts = None
        kind = frame.format.name, frame.layout.name, frame.sample_rate  # broadcasts change these as they go
        resampler = resamplers.setdefault(kind, av.AudioResampler("fltp", "stereo", _SAMPLE_RATE))
        yield from (resampled.to_ndarray() for resampled in resampler.resample(frame))


def _sound_frames(path: Path) -> Iterator[tuple[float | None, av.AudioFrame]]:
    with open_video(path) as picture:
        container = picture.container
        assert isinstance(container, av.container.InputContainer)
        start = (container.start_time or 0) / av.time_base
        for stream in [one for one in container.streams.audio if one.codec_context][:1]:
            for packet in demux(stream):
                with suppress(av.InvalidDataError):  # which leaves a gap
                    frames = stream.codec_context.decode(packet)
                    yield from ((None if one.time is None else one.time - start, one) for one in frames)
