"""SigLIP's image tower as a backbone."""

from typing import Any

import numpy as np
from PIL import Image

from abivirnet.backbones.image_network import ImageNetwork
from abivirnet.backbones.siglip.weights import read_siglip_weights


class SigLIPFrames(ImageNetwork):
    name = "siglip"
    width = 768
    batch_size = 8

    def prepare(self, frame: np.ndarray) -> np.ndarray:
        return np.asarray(Image.fromarray(frame).resize((224, 224), Image.Resampling.BICUBIC))

    def read_weights(self) -> dict[str, np.ndarray]:
        return read_siglip_weights(self.weights)

    def build(self, tensors: dict[str, np.ndarray]) -> Any:
        from abivirnet.backbones.siglip.network import build_siglip

        return build_siglip(tensors, self.dtype)

    def scale(self, frames: np.ndarray) -> np.ndarray:
        return frames.astype("float32") / 127.5 - 1
