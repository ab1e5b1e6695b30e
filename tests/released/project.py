"""The small project that each release's fixtures are made in, and what is read from it. It uses public names only."""

import os
from pathlib import Path
from unittest import mock

import numpy as np

SIZES = {"ENCODER_HIDDEN_SIZE": 2, "DECODER_HIDDEN_SIZE": 6, "TARGET_TEXT_EMBEDDING_SIZE": 6, "ATTENTION_SIZE": 4}
COMMON = SIZES | {"PRESET": "demo", "PRECISION": "float32", "LR": 0.03, "EVAL_EACH_EPOCHS": False}
FINISHED = COMMON | {
    "VIDEOS": "videos",
    "CAPTIONS": "captions.jsonl",
    "FEATURE_NAMES": ["pixels", "motion"],
    "BACKBONE_WEIGHTS": {"motion": "runs/motion"},
    "MAX_UPDATES": 200,
    "MAX_EPOCH": 200,
    "EVAL_EACH": 100,
}
# The stored runs also tied their embeddings, and d9a357f's averaged its weights, which are no longer settings.
UNFINISHED = COMMON | {
    "CAPTIONS": "animals.json",
    "FEATURE_FILES": {"x": "animals.npz"},
    "DECODER": "conditional_gru",
    "DECODER_LAYERS": 2,
    "CONTEXT_GATE": True,
    "BATCH_SIZE": 15,
    "MAX_UPDATES": 12,
    "EVAL_EACH": 3,
}
MOTION = {"size": "small", "batch_size": 2, "max_updates": 4, "eval_each": 2}


def tiny_motion_network():
    """To save space."""
    from abivirnet.backbones.motion.folder import SIZES, MotionSize

    return mock.patch.dict(SIZES, small=MotionSize(filters=(2, 2, 3), first_kernel=1, dense=4))


def videos_at_one_place():
    """Caches know a video by its real path and its time of change, so the project's videos are given fixed ones."""
    for path in Path("videos").rglob("*.mp4"):
        os.utime(path, (10**9, 10**9))
    usual = os.path.realpath

    def realpath(path, **options):
        found = Path(usual(path, **options))
        return "/".join(["/project", *found.parts[-3:]]) if found.suffix == ".mp4" else str(found)

    return mock.patch("os.path.realpath", realpath)


def wave(*shape):
    """Inputs that depend on no random generator."""
    return np.sin(np.arange(np.prod(shape)) ** 2).reshape(shape).astype("float32")


def logits(network):
    frames = wave(1, 3, network.input["frames"].shape[-1])
    inputs = {"frames": frames, "frame_mask": np.array([[True, True, False]]), "words": np.array([[[1, 4, 5]]])}
    return np.array(network(inputs))[0, 0, -1].tolist()


def outline(network):
    """The class and the name of each layer that has weights, and those weights in order."""
    return [
        " ".join(
            [type(layer).__name__, layer.name, *(f"{weight.name}{list(weight.shape)}" for weight in layer.weights)]
        )
        for layer in network.layers
        if layer.weights
    ]


def layer_outputs(model):
    return [np.array(output)[0, -1].tolist() for output in model([wave(1, 3, 4), wave(1, 2, 6)])]


def history(run):
    table = np.genfromtxt(Path(run, "history.csv"), delimiter=",", names=True)
    return {column: table[column].tolist() for column in ("update", "lr", "loss", "perplexity")}
