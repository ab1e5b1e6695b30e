"""A video's sound, at the times that its pictures are counted in."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np

from abivirnet.video.clip import Span
from abivirnet.video.container import demux, open_video
from abivirnet.video.mpeg import is_mpeg, keyframes_of

SAMPLE_RATE = 44_100

_JITTER = 0.1  # seconds


def stereo_samples(path: Path, span: Span | None = None) -> Iterator[np.ndarray]:
    """The first sound track in pieces of `(2, samples)`, of the whole file or a span, with silence in its gaps."""
    if span is None:
        yield from _samples(path)
        return
    first, last = (round(seconds * SAMPLE_RATE) for seconds in span)
    reached = 0
    for piece in _samples(path):
        if (inside := piece[:, max(first - reached, 0) : last - reached]).size:
            yield np.ascontiguousarray(inside)
        reached += piece.shape[1]
        if reached >= last:
            return


def _samples(path: Path) -> Iterator[np.ndarray]:
    seconds = 0.0
    resamplers: dict[object, av.AudioResampler] = {}
    for possible_times, frame in _frames(path):
        gap = min((time - seconds for time in possible_times), key=abs, default=0)
        if gap > _JITTER:
            silent = round(gap * SAMPLE_RATE)
            yield from (np.zeros((2, min(left, SAMPLE_RATE)), "float32") for left in range(silent, 0, -SAMPLE_RATE))
            seconds += gap
        seconds += frame.samples / frame.sample_rate
        frame.pts = None
        kind = frame.format.name, frame.layout.name, frame.sample_rate  # broadcasts change these as they go
        resampler = resamplers.setdefault(kind, av.AudioResampler("fltp", "stereo", SAMPLE_RATE))
        yield from (resampled.to_ndarray() for resampled in resampler.resample(frame))


def _frames(path: Path) -> Iterator[tuple[list[float], av.AudioFrame]]:
    """Near a join of MPEG streams, a frame may be on the clock of the keyframe before it or of the one after."""
    with open_video(path) as picture:
        container = picture.container
        assert isinstance(container, av.container.InputContainer)
        start = (container.start_time or 0) / av.time_base
        keyframes = keyframes_of(path) if is_mpeg(picture) else []
        end = container.duration / av.time_base if container.duration and not keyframes else math.inf
        shifts = [0.0]
        for stream in [one for one in container.streams.audio if one.codec_context][:1]:
            for packet in demux(stream):
                if keyframes and packet.pos is not None:
                    after = bisect_right(keyframes, packet.pos, key=lambda keyframe: keyframe.position)
                    around = keyframes[max(after - 1, 0) : after + 1]
                    shifts = [keyframe.shift * float(picture.time_base or 0) for keyframe in around]
                with suppress(av.FFmpegError):  # which leaves a gap
                    for frame in stream.codec_context.decode(packet):
                        times = [frame.time + shift - start for shift in shifts if frame.time is not None]
                        yield [time for time in times if time < end], frame
