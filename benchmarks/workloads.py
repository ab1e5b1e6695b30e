"""The inputs that both sides get, and the stopwatch."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path

import av
import numpy as np
from rows import CLIPS, HD_VIDEOS, Sample

from abivirnet.video.container import open_video


def timed(work: Callable[[], object], items: int, gflop: float = 0, repeats: int = 1, warm: bool = True) -> Sample:
    """`work` handles `items` items, with `gflop` GFLOP of matrix products for each."""
    if warm:
        work()

    def sample() -> dict[str, float]:
        started = time.perf_counter()
        for _ in range(repeats):
            work()
        rate = items * repeats / (time.perf_counter() - started)
        return {"rate": rate} | ({"gflops": rate * gflop} if gflop else {})

    return sample


def pictures(count: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, (count, 224, 224, 3), "uint8")


def all_clips(shared: Path) -> list[Path]:
    return sorted((shared / CLIPS).iterdir())


def ten_second_clip(shared: Path) -> Path:
    """The real clip that is nearest that length."""
    return min(all_clips(shared), key=lambda clip: abs(seconds_of(clip) - 10))


def join(clips: Iterable[Path], path: Path, size: tuple[int, int], rate: int = 25) -> list[float]:
    """Writes the clips one after another, each at its own speed. Returns the time of each join."""
    width, height = size
    written = 0
    ends = [0.0]
    with av.open(path, "w") as output:
        stream = output.add_stream("libx264", rate, {"preset": "veryfast", "crf": "20"}, width=width, height=height)
        for clip in clips:
            with open_video(clip) as source:
                for number, frame in enumerate(source.container.decode(source), 1):
                    picture = frame.to_ndarray(width=width, height=height, format="yuv420p")
                    while written / rate < ends[-1] + number / (source.average_rate or rate):
                        output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "yuv420p")))
                        written += 1
            ends.append(written / rate)
        output.mux(stream.encode())
    return ends[1:-1]


def footage(shared: Path, scratch: Path) -> Path:
    """Over two minutes of real clips and their cuts, at 720p and 30 frames/s. MSVD's are scaled up."""
    if not (path := scratch / "footage.mp4").exists():
        join([*(shared / name for name in HD_VIDEOS), *all_clips(shared)], path, (1280, 720), 30)
    return path


def seconds_of(video: Path) -> float:
    with open_video(video) as stream:
        return (stream.container.duration or 0) / 1e6


def long_video(scratch: Path, minutes: int = 10) -> Path:
    """720p H.264 at 30 frames/s, with x264's default keyframe spacing and B-frames.

    To save time, 250 frames of drifting texture are encoded, and that group of pictures is repeated.
    """
    path = scratch / f"long-{minutes}.mp4"
    short = scratch / "short.mp4"
    if path.exists():
        return path
    from PIL import Image

    noise = np.random.default_rng(0).integers(0, 256, (100, 180, 3), "uint8")
    texture = np.asarray(Image.fromarray(noise).resize((1800, 1000), Image.Resampling.BICUBIC))
    with av.open(short, "w") as container:
        stream = container.add_stream("libx264", rate=30, options={"preset": "veryfast"}, width=1280, height=720)
        for step in range(250):
            picture = texture[step : step + 720, 2 * step : 2 * step + 1280].copy()
            picture[200:500, 3 * step : 3 * step + 300] = texture[:300, :300]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    with av.open(path, "w") as output:
        for repeat in range(minutes * 60 * 30 // 250):
            with av.open(short) as source:
                video = source.streams.video[0]
                copy = output.streams[0] if repeat else output.add_stream_from_template(video)
                shift = repeat * (video.duration or 0)
                for packet in source.demux(video):
                    if packet.pts is not None and packet.dts is not None:
                        packet.pts = packet.pts + shift
                        packet.dts = packet.dts + shift
                        packet.stream = copy
                        output.mux(packet)
    return path
