"""Every backbone by name: how it wants its frames, and where its weights come from. Keras loads on first use."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from abivirnet._files import PathLike
from abivirnet.backbones.googlenet_weights import VARIANTS, read_googlenet_weights
from abivirnet.backbones.siglip_weights import read_siglip_weights

Tensors = dict[str, np.ndarray]


@dataclass(frozen=True)
class Recipe:
    width: int
    resize: Callable[[Image.Image], Image.Image]
    scale: Callable[[np.ndarray], np.ndarray]  # float32 RGB, 0..255, to the network's input
    read_weights: Callable[[PathLike | None], Tensors]
    build: Callable[[Tensors, str], Any]
    batch_size: int


def _centre_crop(picture: Image.Image) -> Image.Image:
    """Caffe's way: squash to 256x256 and keep the middle 224x224."""
    width, height = picture.size
    box = (width / 16, height / 16, width * 15 / 16, height * 15 / 16)
    return picture.resize((224, 224), Image.Resampling.BILINEAR, box)


def _build_googlenet(tensors: Tensors, dtype: str) -> Any:
    from abivirnet.backbones.googlenet import build_googlenet

    return build_googlenet(tensors, dtype)


def _build_siglip(tensors: Tensors, dtype: str) -> Any:
    from abivirnet.backbones.siglip import build_siglip

    return build_siglip(tensors, dtype)


def _build_pixels(tensors: Tensors, dtype: str) -> Any:
    import keras

    return keras.Sequential([keras.Input((8, 8, 3)), keras.layers.Flatten(dtype="float32")], name="pixels")


def _googlenet(variant: str) -> Recipe:
    return Recipe(
        width=1024,
        resize=_centre_crop,
        scale=lambda rgb: rgb[..., ::-1] - np.array(VARIANTS[variant].bgr_mean, "float32"),
        read_weights=lambda path: read_googlenet_weights(path or variant),
        build=_build_googlenet,
        batch_size=16,
    )


RECIPES = {
    "siglip": Recipe(
        width=768,
        resize=lambda picture: picture.resize((224, 224), Image.Resampling.BICUBIC),
        scale=lambda rgb: rgb / 127.5 - 1,
        read_weights=read_siglip_weights,
        build=_build_siglip,
        batch_size=8,
    ),
    "googlenet_objects": _googlenet("imagenet"),
    "googlenet_scenes": _googlenet("places205"),
    "googlenet_scenes365": _googlenet("places365"),
    "pixels": Recipe(
        width=8 * 8 * 3,
        resize=lambda picture: picture.resize((8, 8), Image.Resampling.BILINEAR),
        scale=lambda rgb: rgb / 255,
        read_weights=lambda path: {},
        build=_build_pixels,
        batch_size=64,
    ),
}


class Backbone:
    """One stream of features. `weights` is a path, or None for the published ones."""

    def __init__(self, name: str, weights: PathLike | None = None, dtype: str = "float32", jit: bool = False) -> None:
        self.name, self.dtype = name, dtype
        self._recipe, self._jit = RECIPES[name], jit
        self._tensors = self._recipe.read_weights(weights)
        self.fingerprint = fingerprint(self._tensors)

    def prepare(self, frame: np.ndarray) -> np.ndarray:
        """Resizes one uint8 RGB frame. Safe to call from any thread."""
        return np.asarray(self._recipe.resize(Image.fromarray(frame)))

    def embed(self, prepared: np.ndarray) -> np.ndarray:
        """The features of one clip's prepared frames, in float16 as they are stored."""
        from keras import ops

        size = self._recipe.batch_size
        batches = (prepared[start : start + size].astype("float32") for start in range(0, len(prepared), size))
        features = [ops.convert_to_numpy(self._network(self._recipe.scale(batch))) for batch in batches]
        return np.concatenate(features).astype("float16")

    @cached_property
    def _network(self) -> Any:
        from abivirnet._backend import compile_function

        network = self._recipe.build(self._tensors, self.dtype)
        del self._tensors
        return compile_function(lambda images: network(images), network.variables, self._jit)


def fingerprint(tensors: Mapping[str, np.ndarray]) -> str:
    """A hash of the values, so the same weights match in any file or encoding."""
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(np.ascontiguousarray(tensors[name], "float32").data)
    return digest.hexdigest()[:16]
