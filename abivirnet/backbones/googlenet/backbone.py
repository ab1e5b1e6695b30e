"""GoogLeNet as backbones: one for each set of weights."""

from pathlib import Path
from typing import Any

import numpy as np

from abivirnet.backbones.googlenet.weights import (
    MINIPLACES,
    VARIANTS,
    googlenet_file,
    read_fine_tuned_weights,
    read_googlenet_weights,
)
from abivirnet.backbones.image_network import ImageNetwork
from abivirnet.backbones.preprocessing import Preprocessing
from abivirnet.base.files import PathLike


def _as_caffe_does(variant: str) -> Preprocessing:
    """It squashes to 256x256, keeps the middle 224x224, and has blue first."""
    return Preprocessing(224, "BILINEAR", 1, VARIANTS[variant].bgr_mean, margin=1 / 16, channels=(2, 1, 0))


class GoogLeNetObjects(ImageNetwork):
    name = "googlenet_objects"
    width = 1024
    batch_size = 16
    variant = "imagenet"
    preprocessing = _as_caffe_does(variant)

    @classmethod
    def weights_file(cls, weights: PathLike | None) -> Path:
        return googlenet_file(weights or cls.variant)

    @staticmethod
    def read_weights(file: Path) -> dict[str, np.ndarray]:
        return read_googlenet_weights(file)

    def build(self, tensors: dict[str, np.ndarray]) -> Any:
        from abivirnet.backbones.googlenet.network import build_googlenet

        return build_googlenet(tensors, self.dtype, self.preprocessing.size)


class GoogLeNetScenes(GoogLeNetObjects):
    name = "googlenet_scenes"
    variant = "places205"
    preprocessing = _as_caffe_does(variant)


class GoogLeNetScenes365(GoogLeNetObjects):
    name = "googlenet_scenes365"
    variant = "places365"
    preprocessing = _as_caffe_does(variant)


class GoogLeNetMiniPlaces(GoogLeNetObjects):
    """Our own scenes network, which comes with the package. It is not one of those that the Places team published."""

    name = "googlenet_miniplaces"
    preprocessing = Preprocessing(128, "BILINEAR", 1, VARIANTS["imagenet"].bgr_mean, channels=(2, 1, 0))

    @classmethod
    def weights_file(cls, weights: PathLike | None) -> Path:
        return Path(weights or MINIPLACES)

    @staticmethod
    def read_weights(file: Path) -> dict[str, np.ndarray]:
        """Fine-tuning doubled the features' size, so that they would swamp the objects' where none is normalised."""
        tensors = read_fine_tuned_weights(file)
        last = tuple(f"inception_5b/{branch}/" for branch in ("1x1", "3x3", "5x5", "pool_proj"))
        return {name: tensor / 2 if name.startswith(last) else tensor for name, tensor in tensors.items()}
