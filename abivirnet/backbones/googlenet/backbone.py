"""GoogLeNet as backbones: one for each set of published weights."""

from typing import Any

import numpy as np
from PIL import Image

from abivirnet.backbones.googlenet.weights import VARIANTS, read_googlenet_weights
from abivirnet.backbones.image_network import ImageNetwork


class GoogLeNetObjects(ImageNetwork):
    name = "googlenet_objects"
    width = 1024
    batch_size = 16
    variant = "imagenet"

    def prepare(self, frame: np.ndarray) -> np.ndarray:
        """Caffe's way: squash to 256x256 and keep the middle 224x224."""
        height, width = frame.shape[:2]
        box = (width / 16, height / 16, width * 15 / 16, height * 15 / 16)
        return np.asarray(Image.fromarray(frame).resize((224, 224), Image.Resampling.BILINEAR, box))

    def read_weights(self) -> dict[str, np.ndarray]:
        return read_googlenet_weights(self.weights or self.variant)

    def build(self, tensors: dict[str, np.ndarray]) -> Any:
        from abivirnet.backbones.googlenet.network import build_googlenet

        return build_googlenet(tensors, self.dtype)

    def scale(self, frames: np.ndarray) -> np.ndarray:
        return frames.astype("float32")[..., ::-1] - np.array(VARIANTS[self.variant].bgr_mean, "float32")


class GoogLeNetScenes(GoogLeNetObjects):
    name = "googlenet_scenes"
    variant = "places205"


class GoogLeNetScenes365(GoogLeNetObjects):
    name = "googlenet_scenes365"
    variant = "places365"
