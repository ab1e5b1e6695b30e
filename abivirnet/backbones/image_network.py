"""What the backbones that run a Keras image model share. Keras loads on first use."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from abivirnet._files import PathLike
from abivirnet.backbones.base import Backbone, fingerprint


class ImageNetwork(Backbone, ABC):
    """Without `weights`, it has the published ones."""

    batch_size: int

    def __init__(self, weights: PathLike | None = None, dtype: str = "float32", jit: bool = False) -> None:
        super().__init__(weights, dtype, jit)
        self._tensors = self.read_weights()
        self.fingerprint = fingerprint(self._tensors)

    def embed(self, frames: np.ndarray) -> np.ndarray:
        from keras import ops

        batches = np.split(frames, range(self.batch_size, len(frames), self.batch_size))
        return np.concatenate([ops.convert_to_numpy(self._network(self.scale(batch))) for batch in batches])

    @cached_property
    def _network(self) -> Any:
        from abivirnet._backend import compile_model

        network = self.build(self._tensors)
        del self._tensors
        return compile_model(network, self.jit)

    @abstractmethod
    def read_weights(self) -> dict[str, np.ndarray]:
        """The weights by name, without starting Keras."""

    @abstractmethod
    def build(self, tensors: dict[str, np.ndarray]) -> Any:
        """The Keras model with those weights."""

    @abstractmethod
    def scale(self, frames: np.ndarray) -> np.ndarray:
        """From prepared uint8 RGB frames to the model's float32 input."""
