"""From a frame to an image network's input. It is data, so that an export can state it."""

from dataclasses import dataclass

import numpy as np
from PIL import Image


@dataclass(frozen=True)
class Preprocessing:
    size: int  # the frame is squashed to a square of this side
    resampling: str  # Pillow's name for the filter
    divisor: float
    offsets: tuple[float, float, float] = (0.0, 0.0, 0.0)  # subtracted last
    margin: float = 0.0  # the share that is first cut off each edge
    channels: tuple[int, int, int] = (0, 1, 2)

    def resize(self, frame: np.ndarray) -> np.ndarray:
        height, width = frame.shape[:2]
        box = (width * self.margin, height * self.margin, width * (1 - self.margin), height * (1 - self.margin))
        return np.asarray(Image.fromarray(frame).resize((self.size, self.size), Image.Resampling[self.resampling], box))

    def scale(self, frames: np.ndarray) -> np.ndarray:
        ordered = np.take(frames, self.channels, axis=-1).astype("float32")
        return ordered / self.divisor - np.array(self.offsets, "float32")
