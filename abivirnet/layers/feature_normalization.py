"""Puts the streams of a frame's features on one scale."""

from collections.abc import Iterable, Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from abivirnet.base.ops import Shape, Tensor
from abivirnet.layers.base import Layer

_EPSILON = 1e-12


@keras.saving.register_keras_serializable(package="abivirnet")
class FeatureNormalization(Layer):
    """Scales each stream of a frame to unit length, centres it, and gives its values a mean variance of 1.

    The centre and the scale come from `adapt`, and are saved with the weights.

    Args:
        widths: The width of each stream, in the order in which they are stacked.

    Example:
        >>> layer = FeatureNormalization([2])
        >>> layer.adapt([np.array([[3.0, 0.0], [0.0, 5.0]])])
        >>> keras.ops.convert_to_numpy(layer(np.array([[7.0, 0.0]]))).round(3).tolist()
        [[1.0, -1.0]]
    """

    _arguments = ("widths",)

    def __init__(self, widths: Sequence[int], **kwargs: Any) -> None:
        # Centring takes the difference of close numbers, which must happen before any rounding to 16 bits.
        super().__init__(**kwargs | {"autocast": False})
        self.widths = tuple(widths)
        self._bounds = np.cumsum(self.widths)[:-1].tolist()
        shape = (sum(self.widths),)
        self.centre = self.add_weight(shape, "zeros", "float32", trainable=False, autocast=False, name="centre")
        self.scale = self.add_weight(shape, "ones", "float32", trainable=False, autocast=False, name="scale")

    def build(self, input_shape: Shape) -> None:
        if input_shape[-1] != sum(self.widths):
            raise ValueError(f"Expected {sum(self.widths)} values a frame. Received: shape={input_shape}")

    def adapt(self, clips: Iterable[np.ndarray]) -> None:
        """Measures the centre and the scale on `(frames, features)` arrays, one at a time."""
        count = 0
        total, squares = np.zeros((2, sum(self.widths)))
        for frames in clips:
            streams = np.split(np.asarray(frames, "float64"), self._bounds, axis=-1)
            unit = np.hstack([part / np.sqrt((part * part).sum(-1, keepdims=True) + _EPSILON) for part in streams])
            count += len(unit)
            total += unit.sum(0)
            squares += (unit * unit).sum(0)
        centre = total / count
        variances = np.array([stream.mean() for stream in np.split(squares / count - centre**2, self._bounds)])
        self.centre.assign(centre)
        self.scale.assign(np.repeat(np.where(variances > _EPSILON, variances, 1.0) ** -0.5, self.widths))

    def call(self, inputs: Tensor) -> Tensor:
        inputs = ops.cast(inputs, "float32")
        streams = ops.split(inputs, self._bounds, axis=-1) if self._bounds else [inputs]
        unit = [part * ops.rsqrt(ops.sum(part * part, axis=-1, keepdims=True) + _EPSILON) for part in streams]
        return ops.cast((ops.concatenate(unit, axis=-1) - self.centre) * self.scale, self.compute_dtype)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape
