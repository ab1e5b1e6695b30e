"""A video's sound, at the times that its pictures are counted in. A piece of it is float32 `(channels, samples)`."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import NamedTuple, cast

import av
import numpy as np
from av.stream import Disposition

from abivirnet.video.clip import Span
from abivirnet.video.container import demux, open_video, start_seconds
from abivirnet.video.mpeg import is_mpeg, keyframes_of

SAMPLE_RATE = 44_100

_JITTER = 0.04  # seconds that the samples may run ahead of their stated times, or behind
_LONGEST_OVERLAP = 1.0  # a longer step back is a clock that has started again
_SILENT_PIECE = 1 << 15


class Track(NamedTuple):
    stream: int  # its index in the file
    channels: int

    def samples(self, path: Path, rate: int, layout: str) -> Iterator[np.ndarray]:
        """From the start of the video, with silence in the track's gaps."""
        channels = av.AudioLayout(layout).nb_channels
        seconds = 0.0
        resamplers: dict[object, av.AudioResampler] = {}
        for possible_times, frame in _frames(path, self.stream):
            gap = min((time - seconds for time in possible_times), key=abs, default=0)
            length = frame.samples / frame.sample_rate
            if gap > (_JITTER if seconds else 0):
                yield from silence(channels, round(gap * rate))
                seconds += gap
            elif -_LONGEST_OVERLAP < gap < -max(_JITTER, length):
                continue
            seconds += length
            frame.pts = None
            kind = frame.format.name, frame.layout.name, frame.sample_rate  # broadcasts change these as they go
            if kind not in resamplers:
                resamplers[kind] = av.AudioResampler("fltp", layout, rate)
            yield from (resampled.to_ndarray() for resampled in resamplers[kind].resample(frame))


def main_track(path: Path) -> Track | None:
    """The one that a player would choose, unless that is a description and there is another."""

    def preference(stream: av.AudioStream) -> tuple[bool, bool]:
        return not stream.disposition & Disposition.visual_impaired, bool(stream.disposition & Disposition.default)

    with open_video(path) as picture:
        decodable = [stream for stream in picture.container.streams.audio if stream.codec_context]
        best = max(decodable, key=preference, default=None)
        return Track(best.index, best.codec_context.channels) if best else None


def stereo_samples(path: Path, span: Span | None = None) -> Iterator[np.ndarray]:
    """The main track, of the whole file or of a span."""
    track = main_track(path)
    pieces = track.samples(path, SAMPLE_RATE, "stereo") if track else ()
    if span is None:
        yield from pieces
        return
    first, last = (round(seconds * SAMPLE_RATE) for seconds in span)
    reached = 0
    for piece in pieces:
        if (inside := piece[:, max(first - reached, 0) : last - reached]).size:
            yield inside
        reached += piece.shape[1]
        if reached >= last:
            return


def silence(channels: int, samples: int) -> Iterator[np.ndarray]:
    return (np.zeros((channels, min(left, _SILENT_PIECE)), "float32") for left in range(samples, 0, -_SILENT_PIECE))


def in_blocks(pieces: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
    """The same samples in pieces of one size, but for the last."""
    held: list[np.ndarray] = []
    count = 0
    for piece in pieces:
        held.append(piece)
        count += piece.shape[1]
        if count >= size:
            *whole, rest = np.split(np.hstack(held), range(size, count + 1, size), axis=1)
            yield from whole
            held = [rest]
            count %= size
    if count:
        yield np.hstack(held)


def as_frames(pieces: Iterable[np.ndarray], rate: int, layout: str) -> Iterator[av.AudioFrame]:
    written = 0
    for piece in pieces:
        if piece.size:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(piece, "float32"), "fltp", layout)
            frame.sample_rate = rate
            frame.time_base = Fraction(1, rate)
            frame.pts = written
            written += frame.samples
            yield frame


def filtered(pieces: Iterable[np.ndarray], rate: int, layout: str, name: str, options: str) -> Iterator[av.AudioFrame]:
    """Through one of FFmpeg's filters."""
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(sample_rate=rate, format="fltp", layout=layout, time_base=Fraction(1, rate)),
        graph.add(name, options),
        graph.add("aformat", "sample_fmts=fltp"),
        graph.add("abuffersink"),
    ).configure()
    for frame in chain(as_frames(pieces, rate, layout), [None]):
        graph.push(frame)
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                yield cast(av.AudioFrame, graph.pull())


def encoded(stream: av.AudioStream, pieces: Iterable[np.ndarray]) -> Iterator[tuple[float, av.Packet]]:
    """Each packet after its time, by which tracks are merged."""
    for frame in chain(as_frames(pieces, stream.codec_context.sample_rate, stream.codec_context.layout.name), [None]):
        yield from ((float((packet.dts or 0) * packet.time_base), packet) for packet in stream.encode(frame))


def _frames(path: Path, index: int) -> Iterator[tuple[list[float], av.AudioFrame]]:
    """Near a join of MPEG streams, a frame may be on the clock of the keyframe before it or of the one after."""
    with open_video(path) as picture:
        container = picture.container
        stream = container.streams[index]
        assert isinstance(container, av.container.InputContainer)
        assert isinstance(stream, av.AudioStream)
        start = start_seconds(container)
        keyframes = keyframes_of(path) if is_mpeg(picture) else []
        end = container.duration / av.time_base if container.duration and not keyframes else math.inf
        shifts = [0.0]
        for packet in demux(stream):
            if keyframes and packet.pos is not None:
                after = bisect_right(keyframes, packet.pos, key=lambda keyframe: keyframe.position)
                around = keyframes[max(after - 1, 0) : after + 1]
                shifts = [keyframe.shift * float(picture.time_base or 0) for keyframe in around]
            with suppress(av.FFmpegError):  # which leaves a gap
                for frame in stream.codec_context.decode(packet):
                    times = [frame.time + shift - start for shift in shifts if frame.time is not None]
                    yield [time for time in times if time < end], frame
