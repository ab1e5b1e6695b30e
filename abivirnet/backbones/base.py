"""What a backbone is, and the register of them by name."""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np

from abivirnet._errors import AbivirnetError
from abivirnet._files import PathLike

REGISTER: dict[str, type["Backbone"]] = {}


class Backbone:
    """One stream of features. A subclass with a `name` and a `width` can be used in FEATURE_NAMES once it is defined.

    It needs `embed`, and usually `prepare`. Load a network on first use, not in the constructor.

    Attributes:
        name: Its name in settings and in saved models.
        width: Values per frame.
        version: Raise it when the same video would give other features. Cached ones are then made again, and
            models trained on the old ones refuse the new.
        weights: The path in BACKBONE_WEIGHTS, or None.
        dtype: `"float32"`, or `"bfloat16"` where that is faster.
        jit: Whether compiling with XLA is worth it here.
    """

    name = ""
    width = 0
    version = 1

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            taken = REGISTER.get(cls.name)
            if taken and taken.__module__.startswith("abivirnet."):
                raise ValueError(f"A built-in backbone has this name. Received: name={cls.name!r}")
            REGISTER[cls.name] = cls

    def __init__(self, weights: PathLike | None = None, dtype: str = "float32", jit: bool = False) -> None:
        self.weights, self.dtype, self.jit = weights, dtype, jit

    def prepare(self, frame: np.ndarray) -> np.ndarray:
        """Shrinks one uint8 RGB frame to what `embed` needs. It runs on the decoding threads."""
        return frame

    def embed(self, frames: np.ndarray) -> np.ndarray:
        """`(frames, width)` features, from one clip's prepared frames."""
        raise AbivirnetError(f"The backbone {self.name} has no `embed` method. Add one.")

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the version and of the weights' file or folder."""
        digest, files = hashlib.sha256(str(self.version).encode()), []
        if self.weights:
            path = Path(self.weights)
            files = sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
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
