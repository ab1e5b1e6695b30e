"""SigLIP's image tower as a backbone."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from abivirnet.backbones.image_network import ImageNetwork
from abivirnet.backbones.preprocessing import Preprocessing
from abivirnet.backbones.siglip.weights import WEIGHTS_FILE, read_siglip_weights, siglip_file
from abivirnet.base.files import PathLike


class SigLIPFrames(ImageNetwork):
    name = "siglip"
    width = 768
    batch_size = 8
    preprocessing = Preprocessing(224, "BICUBIC", 127.5, (1.0, 1.0, 1.0))

    @classmethod
    def weights_file(cls, weights: PathLike | None) -> Path:
        return siglip_file(WEIGHTS_FILE, weights)

    @staticmethod
    def read_weights(file: Path) -> dict[str, np.ndarray]:
        return read_siglip_weights(file)

    def build(self, tensors: dict[str, np.ndarray]) -> Any:
        from abivirnet.backbones.siglip.network import build_siglip

        return build_siglip(tensors, self.dtype)

    def stages(self, tensors: dict[str, np.ndarray]) -> Iterator[Any]:
        from abivirnet.backbones.siglip.network import siglip_stages

        return siglip_stages(tensors)
