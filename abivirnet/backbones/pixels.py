"""The demo's backbone, which has no weights: the frame at 8x8."""

import numpy as np
from PIL import Image

from abivirnet.backbones.base import Backbone


class Pixels(Backbone):
    name = "pixels"
    width = 8 * 8 * 3

    def prepare(self, frame: np.ndarray) -> np.ndarray:
        return np.asarray(Image.fromarray(frame).resize((8, 8), Image.Resampling.BILINEAR))

    def embed(self, frames: np.ndarray) -> np.ndarray:
        return frames.reshape(len(frames), -1).astype("float32") / 255
