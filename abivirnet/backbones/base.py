"""What a backbone is."""

import hashlib
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from abivirnet.base.families import Member
from abivirnet.base.files import PathLike
from abivirnet.base.messages import AbivirnetError
from abivirnet.video.clip import Clip


class ClipReader(NamedTuple):
    """Makes a backbone's input from a whole clip, in place of sampled frames. It is cached by name and version."""

    name: str
    version: int
    read: Callable[[Clip], np.ndarray]


class Backbone(Member):
    """One stream of features. A subclass with a `name` and a `width` can be used in FEATURE_NAMES once it is defined.

    It needs `embed`, and usually `prepare`. Load a network on first use, not in the constructor.

    Attributes:
        name: Its name in settings and in saved models.
        width: Values per frame.
        version: Raise it when the same video would give other features. Cached features are then recomputed,
            and models trained on the old ones refuse the new.
        weights: The path in BACKBONE_WEIGHTS, or None.
        dtype: `"float32"`, or `"bfloat16"` where that is faster.
        jit: Whether compiling with XLA is worth it here.
    """

    width: int = 0
    version = 1
    dtype = "float32"

    # For the built-in backbones.
    _table = "abivirnet.backbones.table:BACKBONES"
    clip_reader: ClipReader | None = None
    needs_keras = True  # which takes seconds to start
    has_published_weights = True
    shares_weights_of = ""  # another backbone, whose entry in BACKBONE_WEIGHTS serves this one too

    def __init__(self, weights: PathLike | None = None, dtype: str = "float32", jit: bool = False) -> None:
        self.weights = weights
        self.dtype = dtype
        self.jit = jit

    def prepare(self, frame: np.ndarray) -> np.ndarray:
        """Shrinks one uint8 RGB frame to what `embed` needs. It runs on the decoding threads."""
        return frame

    def embed(self, frames: np.ndarray) -> np.ndarray:
        """`(frames, width)` features, from one clip's prepared frames."""
        raise AbivirnetError(f"The backbone {self.name} has no `embed` method. Add one.")

    @classmethod
    def unpublished_files(cls, weights: PathLike) -> list[Path]:
        """The files of weights that could not be downloaded again, so that a trained model keeps a copy."""
        return []

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the version and of the weights' file or folder."""
        digest = hashlib.sha256(str(self.version).encode())
        files = [Path(self.weights)] if self.weights else []
        if files and files[0].is_dir():
            files = sorted(filter(Path.is_file, files[0].rglob("*")))
        for path in files:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]


def fingerprint(tensors: Mapping[str, np.ndarray]) -> str:
    """A hash of the values, so the same weights match in any file or encoding."""
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(np.ascontiguousarray(tensors[name], "float32").data)
    return digest.hexdigest()[:16]
