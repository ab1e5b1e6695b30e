"""A backbone of your own is one class. This file is also a config.py:

abivirnet run --config examples/custom_backbone.py
abivirnet caption cache/demo/videos/clip400.mp4 --model runs/outline --backbone examples/custom_backbone.py
"""

import numpy as np
from PIL import Image

from abivirnet.backbones import Backbone


class Outline(Backbone):
    """The mean colour of each of 12 rows and 12 columns."""

    name = "outline"
    width = 2 * 12 * 3

    def prepare(self, frame: np.ndarray) -> np.ndarray:
        return np.asarray(Image.fromarray(frame).resize((12, 12), Image.Resampling.BOX))

    def embed(self, frames: np.ndarray) -> np.ndarray:
        return np.hstack([frames.mean(axis=1), frames.mean(axis=2)]).reshape(len(frames), -1) / 255


FEATURE_NAMES = ["outline"]
STORE_PATH = "runs/outline"
MAX_EPOCH = 15
