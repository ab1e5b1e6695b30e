"""The backbones that look at single frames: how each wants them, and its weights. Keras loads on first use."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from abivirnet._files import PathLike
from abivirnet.backbones.base import Backbone, fingerprint
from abivirnet.backbones.googlenet_weights import VARIANTS, read_googlenet_weights
from abivirnet.backbones.siglip_weights import read_siglip_weights

Tensors = dict[str, np.ndarray]


class _Network(Backbone, ABC):
    """A Keras image model. Without `weights`, it has the published ones."""

    _batch_size: int

    def __init__(self, weights: PathLike | None = None, dtype: str = "float32", jit: bool = False) -> None:
        super().__init__(weights, dtype, jit)
        self._tensors = self._read_weights()
        self.fingerprint = fingerprint(self._tensors)

    def embed(self, frames: np.ndarray) -> np.ndarray:
        from keras import ops

        size = self._batch_size
        batches = (frames[start : start + size].astype("float32") for start in range(0, len(frames), size))
        return np.concatenate([ops.convert_to_numpy(self._network(self._scale(batch))) for batch in batches])

    @cached_property
    def _network(self) -> Any:
        from abivirnet._backend import compile_function

        network = self._build()
        del self._tensors
        return compile_function(lambda images: network(images), network.variables, self.jit)

    @abstractmethod
    def _read_weights(self) -> Tensors: ...

    @abstractmethod
    def _build(self) -> Any: ...

    @abstractmethod
    def _scale(self, rgb: np.ndarray) -> np.ndarray:
        """From float32 RGB, 0 to 255, to the network's input."""


class SigLIPFrames(_Network):
    name, width, _batch_size = "siglip", 768, 8

    def prepare(self, frame: np.ndarray) -> np.ndarray:
        return np.asarray(Image.fromarray(frame).resize((224, 224), Image.Resampling.BICUBIC))

    def _read_weights(self) -> Tensors:
        return read_siglip_weights(self.weights)

    def _build(self) -> Any:
        from abivirnet.backbones.siglip import build_siglip

        return build_siglip(self._tensors, self.dtype)

    def _scale(self, rgb: np.ndarray) -> np.ndarray:
        return rgb / 127.5 - 1


class GoogLeNetObjects(_Network):
    name, width, _batch_size, _variant = "googlenet_objects", 1024, 16, "imagenet"

    def prepare(self, frame: np.ndarray) -> np.ndarray:
        """Caffe's way: squash to 256x256 and keep the middle 224x224."""
        height, width = frame.shape[:2]
        box = (width / 16, height / 16, width * 15 / 16, height * 15 / 16)
        return np.asarray(Image.fromarray(frame).resize((224, 224), Image.Resampling.BILINEAR, box))

    def _read_weights(self) -> Tensors:
        return read_googlenet_weights(self.weights or self._variant)

    def _build(self) -> Any:
        from abivirnet.backbones.googlenet import build_googlenet

        return build_googlenet(self._tensors, self.dtype)

    def _scale(self, rgb: np.ndarray) -> np.ndarray:
        return rgb[..., ::-1] - np.array(VARIANTS[self._variant].bgr_mean, "float32")


class GoogLeNetScenes(GoogLeNetObjects):
    name, _variant = "googlenet_scenes", "places205"


class GoogLeNetScenes365(GoogLeNetObjects):
    name, _variant = "googlenet_scenes365", "places365"


class Pixels(Backbone):
    name, width = "pixels", 8 * 8 * 3

    def prepare(self, frame: np.ndarray) -> np.ndarray:
        return np.asarray(Image.fromarray(frame).resize((8, 8), Image.Resampling.BILINEAR))

    def embed(self, frames: np.ndarray) -> np.ndarray:
        return frames.reshape(len(frames), -1).astype("float32") / 255
