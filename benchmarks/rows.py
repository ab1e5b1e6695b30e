"""The benchmark's rows: which two sides each compares, and what it needs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

MSVD_CAPTIONS = "data/msvd/sents_train_lc_nopunc.txt"
CAFFEMODEL = "data/googlenet/imagenet.caffemodel"
PROTOTXT = "data/googlenet/imagenet_deploy.prototxt"
CLIPS = "data/msvd/clips"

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
    """A side is `module.function`, with any arguments after colons. The fastest of `peers` counts."""

    unit: str
    ours: str
    peers: tuple[str, ...]
    files: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    peer_figure: str = "rate"


def _baseline(unit: str, ours: str, figure: str) -> Row:
    peers = ("peers.baseline:bfloat16", "peers.baseline:float32")
    return Row(unit, ours, peers, (MSVD_CAPTIONS,), ("torch",), figure)


ROWS = {
    "train_64": _baseline("captions/s", "ours.train:8:8", "train_captions_per_s"),
    "train_best": _baseline("captions/s", "ours.train:16:16", "train_captions_per_s"),
    "beam": _baseline("clips/s", "ours.beam", "beam_clips_per_s"),
    "googlenet": Row("frames/s", "ours.googlenet", ("peers.googlenet",), (CAFFEMODEL, PROTOTXT), ("cv2",)),
    "siglip": Row(
        "frames/s", "ours.siglip", ("peers.siglip:bfloat16", "peers.siglip:float32"), (), ("torch", "transformers")
    ),
    "decode_long": Row("files/s", "ours.decode_long", ("peers.decode_long",)),
    "decode_short": Row("files/s", "ours.decode_short", ("peers.decode_short",), (CLIPS,), ("cv2",)),
    "descriptors": Row("frames/s", "ours.descriptors", ("peers.playing",), (CLIPS,)),
}
