"""The benchmark's rows: which two sides each compares, and what it needs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

MSVD_CAPTIONS = "data/msvd/sents_train_lc_nopunc.txt"
CAFFEMODEL = "data/googlenet/imagenet.caffemodel"
PROTOTXT = "data/googlenet/imagenet_deploy.prototxt"
CLIPS = "data/msvd/clips"
MSRVTT = "data/msrvtt"
HD_VIDEOS = ("data/speech/keyboard-with-burnt-in-text.mp4", "data/speech/rabbit-with-voice.mp4")

# The sizes of the model, on both sides.
FRAMES = 26
FEATURES = 2048
ENCODER = 600
DECODER = 1000
EMBEDDING = 512
ATTENTION = 512
VOCABULARY = 10_000

Sample = Callable[[], dict[str, Any]]  # takes one measurement: its `rate`, and perhaps more


@dataclass(frozen=True)
class Row:
    """A side is `module.function`, with any arguments after colons. The fastest of `peers`, if it has any, counts."""

    unit: str
    ours: str
    peers: tuple[str, ...]
    files: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    peer_figure: str = "rate"


def _each_precision(peer: str) -> tuple[str, ...]:
    return f"{peer}:bfloat16", f"{peer}:float32"


def _baseline(unit: str, ours: str, figure: str, peers: tuple[str, ...] = _each_precision("peers.baseline")) -> Row:
    return Row(unit, ours, peers, (MSVD_CAPTIONS,), ("torch",), figure)


_TRANSFORMERS = ("torch", "transformers")


ROWS = {
    "train_64": _baseline("captions/s", "ours.train:8:8", "train_captions_per_s"),
    "train_best": _baseline("captions/s", "ours.train:4:16", "train_captions_per_s"),
    "beam": _baseline("clips/s", "ours.beam:auto", "beam_clips_per_s"),
    "beam_float32": _baseline("clips/s", "ours.beam:float32", "beam_clips_per_s", ("peers.baseline:float32",)),
    "googlenet": Row("frames/s", "ours.googlenet", ("peers.googlenet",), (CAFFEMODEL, PROTOTXT), ("cv2",)),
    "siglip": Row("frames/s", "ours.siglip:auto", _each_precision("peers.siglip"), (), _TRANSFORMERS),
    "siglip_float32": Row("frames/s", "ours.siglip:float32", ("peers.siglip:float32",), (), _TRANSFORMERS),
    "caption": Row(
        "clips/s", "ours.caption", _each_precision("peers.caption"), (CLIPS,), (*_TRANSFORMERS, "torchvision")
    ),
    "first_caption": Row("starts/min", "commands.first_caption", (), (CLIPS,)),
    "prepare": Row("seconds", "commands.prepare", (), (CLIPS,), ("psutil",)),
    "int8_cider": Row("CIDEr", "commands.cider:int8", ("commands.cider:float32",), (f"{MSRVTT}/videos",)),
    "serve": Row("requests/s", "serving.serve", (), (CLIPS,), ("fastapi", "psutil")),
    "serve_busy": Row("captions/s", "serving.caption:busy", ("serving.caption:idle",), (CLIPS,), ("fastapi", "psutil")),
    "describe": Row(
        "times as fast as it plays", "commands.describe", ("commands.describe:9cb4654",), (CLIPS, *HD_VIDEOS)
    ),
    "describe_long": Row("times as fast as it plays", "commands.describe_long:30", ("commands.describe_long:1",)),
    "decode_long": Row("files/s", "ours.decode_long", ("peers.decode_long",)),
    "decode_short": Row("files/s", "ours.decode_short", ("peers.decode_short",), (CLIPS,), ("cv2",)),
    "descriptors": Row("frames/s", "ours.descriptors", ("peers.playing",), (CLIPS,)),
}
