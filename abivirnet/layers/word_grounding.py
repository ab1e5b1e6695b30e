"""A short cut from the frames to the words that name what is in them."""

from typing import Any

import keras
from keras import ops

from abivirnet.base.ops import Shape, Tensor, mix, project
from abivirnet.layers.base import Layer, check_positive


@keras.saving.register_keras_serializable(package="abivirnet")
class WordGrounding(Layer):
    """The attended frames in the space of fixed word vectors, under a gate from the decoder's state.

    With an image-text backbone, the product of the two scores a word that training has hardly seen.
    `basis` and `word_centre` take text embeddings to that space, and are set from outside.

    Call arguments:
        inputs: `[states, attention, frames]`.
    """

    _arguments = ("units",)

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = check_positive("units", units)

    def build(self, input_shape: list[Shape]) -> None:
        states, _, frames = input_shape
        self.basis = self.add_weight((frames[-1], self.units), "zeros", trainable=False, name="basis")
        self.word_centre = self.add_weight((frames[-1],), "zeros", trainable=False, name="word_centre")
        self.gate_kernel = self.add_weight((states[-1], self.units), "zeros", name="gate_kernel")
        self.gate_bias = self.add_weight((self.units,), "zeros", name="gate_bias")

    def start(self, frames: Tensor) -> Tensor:
        return project(ops.cast(frames, self.compute_dtype), self.basis)

    def step(self, clip: Tensor, states: Tensor, attention: Tensor) -> Tensor:
        gate = ops.sigmoid(project(states, self.gate_kernel) + ops.cast(self.gate_bias, states.dtype))
        return gate * mix(attention, clip)

    def call(self, inputs: list[Tensor]) -> Tensor:
        states, attention, frames = inputs
        return self.step(self.start(frames), states, attention)

    def compute_output_shape(self, input_shape: list[Shape]) -> Shape:
        return (*input_shape[0][:-1], self.units)
