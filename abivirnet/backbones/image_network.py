"""What the backbones that run a Keras image model share. Keras loads on first use, and in int8 never."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from abivirnet.backbones.base import Backbone, fingerprint
from abivirnet.backbones.preprocessing import Preprocessing
from abivirnet.base.files import PathLike, file_key
from abivirnet.base.messages import AbivirnetError
from abivirnet.lite.cache import Converted, cached
from abivirnet.lite.child import convert_in_child
from abivirnet.lite.pipeline import Pipeline


class ImageNetwork(Backbone, ABC):
    """Without `weights`, it has the published ones."""

    batch_size: int
    preprocessing: Preprocessing

    def __init__(self, weights: PathLike | None = None, dtype: str = "float32", jit: bool = False) -> None:
        super().__init__(weights, dtype, jit)
        if dtype == "int8":
            converted = self.int8_graphs(weights)
            self.fingerprint = converted.facts["fingerprint"]
            self._network = Pipeline(converted.folder)
        else:
            self._tensors = self.read_weights(self.weights_file(weights))
            self.fingerprint = fingerprint(self._tensors)

    def prepare(self, frame: np.ndarray) -> np.ndarray:
        return self.preprocessing.resize(frame)

    def embed(self, frames: np.ndarray) -> np.ndarray:
        """A frame that is the same as the last is not embedded again."""
        is_new = np.array([True, *(not np.array_equal(*frames[at - 1 : at + 1]) for at in range(1, len(frames)))])
        new = frames[is_new]
        size = len(new) if self.dtype == "int8" else self.batch_size
        batches = np.split(new, range(size, len(new), size))
        features = np.concatenate([self._network(self.preprocessing.scale(batch)) for batch in batches])
        return features[np.cumsum(is_new) - 1]

    @cached_property
    def _network(self) -> Callable[[np.ndarray], np.ndarray]:
        from keras import ops

        from abivirnet.base.backend import compile_model

        compiled = compile_model(self.build(self._tensors), self.jit)
        del self._tensors
        return lambda images: ops.convert_to_numpy(compiled(images))

    @classmethod
    def int8_graphs(cls, weights: PathLike | None) -> Converted:
        """From the cache, where they are put first if need be. The published weights are then not even looked for."""
        try:
            identity = weights and file_key(cls.weights_file(weights))
        except OSError as error:
            raise AbivirnetError(f"Cannot read {error.filename}: {error.strerror}. Check the weights' path.") from None
        return cached(cls.name, identity, lambda folder: cls.write_graphs(folder, weights, "int8"))

    @classmethod
    def write_graphs(cls, folder: Path, weights: PathLike | None, precision: str) -> dict[str, Any]:
        file = cls.weights_file(weights)  # any download happens here, where the user sees it
        kind = f"{cls.__module__}:{cls.__name__}"
        return convert_in_child(f"{__name__}:_convert", folder, kind=kind, file=file, precision=precision)

    @classmethod
    @abstractmethod
    def weights_file(cls, weights: PathLike | None) -> Path:
        """Downloaded first, if need be."""

    @staticmethod
    @abstractmethod
    def read_weights(file: Path) -> dict[str, np.ndarray]:
        """The weights by name, without starting Keras."""

    @abstractmethod
    def build(self, tensors: dict[str, np.ndarray]) -> Any:
        """The Keras model with those weights."""

    def stages(self, tensors: dict[str, np.ndarray]) -> Iterator[Any]:
        """The same, as models that follow each other and are each small enough to convert."""
        yield self.build(tensors)


def _convert(folder: Path, kind: str, file: str, precision: str) -> dict[str, Any]:
    from abivirnet.lite.convert import convert_stages

    backbone = resolve_name(kind)(file)
    blotches = backbone.prepare(np.random.default_rng(0).integers(256, size=(6, 6, 3), dtype="uint8"))
    convert_stages(backbone.stages(backbone._tensors), backbone.preprocessing.scale(blotches), folder, precision)
    return {"fingerprint": backbone.fingerprint}
