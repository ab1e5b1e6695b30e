"""Generated fixtures that several test files use."""

import json
import os
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from abivirnet.data import Dataset
from abivirnet.video.scan import Scan
from abivirnet.video.shots import find_shots

ROOT = Path(__file__).parent.parent
STORED = ROOT / "tests/released/d9a357f"
SHARED = ROOT.parent / "shared" / "data"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the real data in ../shared/data is not here")
needs_java = pytest.mark.skipif(not shutil.which("java"), reason="Java is not installed")


def run_python(*arguments, under=(), **options):
    environment = {key: value for key, value in os.environ.items() if not key.startswith("TF_")}
    environment["PYTHONPATH"] = str(ROOT)
    command = [*under, sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=environment, timeout=600, **options)


def numbered_frame(number):
    """Twelve black or white bars that spell the number in binary, and survive compression."""
    bits = (number >> np.arange(12)) & 1
    return np.tile(np.repeat(bits * 255, 8).astype("uint8")[None, :, None], (32, 1, 3))


def frame_numbers(frames):
    return [int(((frame[16, 4::8, 0] > 127) << np.arange(12)).sum()) for frame in frames]


def write_video(
    path, frames, codec="libx264", times=None, options=None, layout=None, prepare=None, sound=None, delay=0
):
    """`frames` is a count of numbered frames, or pictures. `times` are in milliseconds.

    `sound` is the codec of a second of silence and then a second of a tone. The file's clock starts at `delay` seconds.
    """
    pictures = [numbered_frame(number) for number in range(frames)] if isinstance(frames, int) else frames
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(Path(path).absolute()), "w", layout, {"output_ts_offset": str(delay)}) as container:
        stream = container.add_stream(codec, rate=25, options=options or {})
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        if times:
            stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        if sound:
            _add_tone(container, sound)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            if times:
                frame.pts, frame.time_base = times[index], Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    if codec == "libsvtav1" and sys.platform == "linux":  # as root, it leaves the caller at real-time priority
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    return Path(path)


def write_planes(path, values, size=(16, 16), **tags):
    """One lossless frame, with a 10-bit value for each of its three planes."""
    with av.open(path, "w") as container:
        stream = container.add_stream("ffv1", rate=25, width=size[0], height=size[1], pix_fmt="yuv444p10le")
        frame = av.VideoFrame(*size, "yuv444p10le")
        for plane, value in zip(frame.planes, values, strict=True):
            plane.update(np.full(plane.buffer_size // 2, round(value), "<u2").tobytes())
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
            setattr(frame, name, value)
        container.mux(stream.encode(frame) + stream.encode())
    return Path(path)


def _add_tone(container, codec):
    stream = container.add_stream(codec, rate=48_000, layout="mono")
    seconds = np.arange(96_000) / 48_000
    tone = np.where(seconds < 1, 0, np.sin(2 * np.pi * 440 * seconds) / 2)
    frame = av.AudioFrame.from_ndarray(tone[None].astype("float32"), "flt", "mono")
    frame.sample_rate, frame.pts = 48_000, 0
    container.mux(stream.encode(frame) + stream.encode())


def texture(seed, height=72, width=128, grain=8):
    """A smooth random picture, tinted by its seed."""
    random = np.random.default_rng(seed)
    coarse = random.uniform(0, 150, (height // grain, width // grain, 1)) + random.uniform(0, 105, 3)
    return np.asarray(Image.fromarray(coarse.astype("uint8")).resize((width, height), Image.Resampling.BICUBIC))


def toy_dataset():
    """Clips of 2 to 5 frames whose features give away an animal, with captions of several lengths."""
    random, animals = np.random.default_rng(0), ["cat", "dog", "bird"]
    features, captions = {}, {}
    for number in range(36):
        animal = animals[number % 3]
        features[f"c{number}"] = np.eye(6)[number % 3] + random.normal(0, 0.1, (2 + number % 4, 6))
        captions[f"c{number}"] = [f"a {animal} runs", f"a {animal} runs", f"the {animal} is on the grass"]
    clips = list(features)
    return Dataset(features, captions, {"train": clips[:24], "val": clips[24:30], "test": clips[30:]}, num_frames=5)


def write_toy_corpus(folder=Path()):
    """The toy dataset as files. Returns the settings that name them."""
    dataset = toy_dataset()
    np.savez(folder / "f.npz", **{clip: dataset.features(clip) for clip in dataset.captions})
    (folder / "c.json").write_text(json.dumps(dataset.captions))
    return {"CAPTIONS": str(folder / "c.json"), "FEATURE_FILES": {"x": str(folder / "f.npz")}}


TINY = {"encoder_size": 5, "embedding_size": 7, "decoder_size": 9, "attention_size": 4}


def randomize(model, seed=0):
    """Large random weights, biases too, so that a term left out of an equation shows."""
    random = np.random.default_rng(seed)
    for weight in model.trainable_weights:
        weight.assign(random.normal(0, 0.5, weight.shape))


def array(tensor):
    from keras import ops

    return ops.convert_to_numpy(ops.cast(tensor, "float32"))


def shots_of(path):
    return list(find_shots(Scan(path)))
