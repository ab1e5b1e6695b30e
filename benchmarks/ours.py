"""Each job as a run does it, with the precision and compilation that it chooses."""

import itertools
import os
import time
from pathlib import Path
from typing import Any

import numpy as np
from rows import (
    ATTENTION,
    CAFFEMODEL,
    DECODER,
    EMBEDDING,
    ENCODER,
    FEATURES,
    FRAMES,
    MSVD_CAPTIONS,
    VOCABULARY,
    Sample,
)
from workloads import all_clips, long_video, pictures, timed

from abivirnet import Settings, VideoCaptioner
from abivirnet.backbones.googlenet.weights import convolutions
from abivirnet.backbones.motion.descriptors import read_descriptors
from abivirnet.backbones.table import make_backbone
from abivirnet.base.runtime import choose_runtime, start_keras
from abivirnet.data import Dataset, Vocabulary
from abivirnet.data.captions import read_captions
from abivirnet.data.features.store import write_features
from abivirnet.data.features.streams import StoredFeatures
from abivirnet.inference.trained_models import captioning_precision, load_searcher
from abivirnet.search import beam_search
from abivirnet.video import read_frames
from abivirnet.video.clip import Clip
from abivirnet.video.frames import map_first_frames

SIZES: dict[str, Any] = {"encoder_size": ENCODER, "decoder_size": DECODER, "embedding_size": EMBEDDING}
SIZES |= {"attention_size": ATTENTION, "normalize_features": False}

# GFLOP of the matrix products in a forward pass.
_CONTEXT = FEATURES + 2 * ENCODER
_PROJECTED = 4 * DECODER + ATTENTION + EMBEDDING
_FIRST_LAYER = 2e-9 * FRAMES * FEATURES * 8 * ENCODER
_CLIP = _FIRST_LAYER + 2e-9 * (FRAMES * (8 * ENCODER**2 + _CONTEXT * _PROJECTED) + 2 * _CONTEXT * DECODER)
_WORD = 2e-9 * (DECODER * _PROJECTED + EMBEDDING * (4 * DECODER + EMBEDDING + VOCABULARY))


def matmul(shared: Path, scratch: Path) -> Sample:
    runtime = choose_runtime()
    import keras

    from abivirnet.base.backend import compile_function, gpu_generation

    matrix = keras.random.normal((2048, 2048), dtype=runtime.inference_dtype)
    product = compile_function(lambda a, b: keras.ops.matmul(a, b), jit=runtime.jit)
    sample = timed(lambda: float(product(matrix, matrix)[0, 0]), 2 * 2048**3 // 10**6, repeats=30)
    facts = {"backend": keras.backend.backend(), "gpu": gpu_generation() is not None, "dtype": runtime.inference_dtype}
    return lambda: {"rate": sample()["rate"] / 1000} | facts


def msvd_shaped(shared: Path, scratch: Path, copies: int = 1) -> Dataset:
    """Random words in the lengths of MSVD's train captions, and random features, read from files as in a real run."""
    random = np.random.default_rng(0)
    words = [f"w{number}" for number in range(VOCABULARY - 4)]
    real = read_captions([shared / MSVD_CAPTIONS]).captions
    captions = {
        f"{clip}-{copy}": [
            " ".join(words[n] for n in random.integers(len(words), size=len(text.split()))) for text in texts
        ]
        for copy in range(copies)
        for clip, texts in real.items()
    }
    files = [scratch / f"features-{number}.npy" for number in range(len(real))]
    for path in (path for path in files if not path.exists()):
        write_features(path, random.standard_normal((FRAMES, FEATURES), "float32").astype("float16"))
    features = StoredFeatures({clip: [path] for clip, path in zip(captions, itertools.cycle(files))}, FRAMES)
    return Dataset(features, captions, {"train": list(captions)}, Vocabulary(words), max_length=29)


def train(shared: Path, scratch: Path, clips: str, captions: str) -> Sample:
    runtime = choose_runtime()
    from abivirnet.base.backend import trace_step_once
    from abivirnet.models import Captioner
    from abivirnet.training.fit import batch_shape, compile_objective, training_batches
    from abivirnet.training.plan import TrainingPlan

    dataset = msvd_shaped(shared, scratch)
    size = int(clips) * int(captions)
    settings = Settings(BATCH_SIZE=size, CAPTIONS_PER_CLIP=int(captions), CLIP_NORM=0)
    plan = settings.group(TrainingPlan)
    captioner = Captioner.create(dataset, None, runtime.training_dtype, runtime.jit, **SIZES)
    shape = batch_shape(captioner, dataset, plan)
    steps = 8 + 1024 // size
    objective = compile_objective(captioner, dataset, plan, shape, 1000)
    trace_step_once(objective, training_batches(dataset, plan, shape))

    def batches(skip: int) -> list[np.ndarray]:
        return [
            batch["weights"] for batch in itertools.islice(dataset.batches("train", shape, plan.SEED, skip=skip), steps)
        ]

    def fit_from(skip: int) -> None:
        objective.fit(training_batches(dataset, plan, shape, skip), steps_per_epoch=steps, shuffle=False, verbose=0)

    started = time.perf_counter()
    count = sum(1 for _ in dataset.batches("train", shape, plan.SEED))
    seconds_per_batch = (time.perf_counter() - started) / count
    fit_from(0)
    starts = itertools.cycle(range(steps, count - steps, steps))

    def sample() -> dict[str, float]:
        skip = next(starts)  # new batches every time
        filled, words = np.sum([(weights.any(-1).sum(), weights.sum()) for weights in batches(skip)], axis=0)
        gflop = steps * shape.clips * (3 * _CLIP - _FIRST_LAYER) + 3 * words * _WORD
        result = timed(lambda: fit_from(skip), int(filled), float(gflop / filled), warm=False)()
        return result | {"input_share": seconds_per_batch * steps * result["rate"] / float(filled)}

    return sample


def beam(shared: Path, scratch: Path, precision: str) -> Sample:
    start_keras()
    from abivirnet.models import Captioner

    Captioner.create(msvd_shaped(shared, scratch), **SIZES).save(folder := scratch / f"model-{precision}")
    os.environ["ABIVIRNET_INT8_CACHE"] = str(scratch / "int8")
    precision = captioning_precision(precision)
    captioner = load_searcher(folder, precision)
    frames = np.random.default_rng(0).standard_normal((64, FRAMES, FEATURES), "float32")
    mask = np.ones((64, FRAMES), bool)

    def work() -> None:  # nine words and the end token: exactly 10 steps
        beam_search(captioner, frames, mask, beam_size=5, min_length=9, max_length=9)

    return timed(work, len(frames), _CLIP + (1 + 9 * 5) * _WORD, repeats=6)


def caption(shared: Path, scratch: Path) -> Sample:
    captioner = VideoCaptioner()
    clips = all_clips(shared)
    return timed(lambda: list(captioner.caption_all(clips)), len(clips))


def _backbone(name: str, weights: Path | None, precision: str, count: int, gflop: float, repeats: int) -> Sample:
    frames = pictures(count)
    backbone = make_backbone(name, weights, captioning_precision(precision))
    return timed(lambda: backbone.embed(frames), count, gflop, repeats)


def googlenet(shared: Path, scratch: Path) -> Sample:
    sides = {"conv1": 112, "conv2": 56, "inception_3": 28, "inception_4": 14, "inception_5": 7}
    gflop = sum(
        2e-9 * size**2 * channels * filters * side**2
        for name, size, channels, filters in convolutions()
        for prefix, side in sides.items()
        if name.startswith(prefix)
    )
    return _backbone("googlenet_objects", shared / CAFFEMODEL, "auto", FRAMES, gflop, 12)


def siglip(shared: Path, scratch: Path, precision: str) -> Sample:
    tokens = 196
    width = 768
    gflop = 2e-9 * tokens * width * (12 * (12 * width + 2 * tokens) + 3 * width)
    return _backbone("siglip", None, precision, 8, gflop, 4)


def decode_long(shared: Path, scratch: Path) -> Sample:
    path = long_video(scratch)
    return timed(lambda: read_frames(path, FRAMES), 1)


def decode_short(shared: Path, scratch: Path) -> Sample:
    clips = all_clips(shared)
    return timed(lambda: [len(read_frames(clip, FRAMES)) for clip in clips], len(clips), repeats=3)


def descriptors(shared: Path, scratch: Path) -> Sample:
    """From the file, for the first 240 frames of the first clip that has that many."""
    clips = (Clip(path) for path in all_clips(shared))
    clip = next(clip for clip in clips if len(map_first_frames(clip, 240, len)) == 240)
    return timed(lambda: read_descriptors(clip), 240)
