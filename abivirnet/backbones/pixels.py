"""The demo's backbone, which has no weights: the frame at 8x8."""

import numpy as np

from abivirnet.backbones.base import Backbone
from abivirnet.backbones.preprocessing import Preprocessing


class Pixels(Backbone):
    name = "pixels"
    width = 8 * 8 * 3
    needs_keras = False
    preprocessing = Preprocessing(8, "BILINEAR", 255)

    def prepare(self, frame: np.ndarray) -> np.ndarray:
        return self.preprocessing.resize(frame)

    def embed(self, frames: np.ndarray) -> np.ndarray:
        return self.preprocessing.scale(frames).reshape(len(frames), -1)
