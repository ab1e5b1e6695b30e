"""Uses a word up once it is said."""

from typing import Any

import keras
from keras import ops

from abivirnet._ops import Shape, Tensor, weighted_sum
from abivirnet.layers.base import Layer, check_positive

_FIRST_STRENGTH = 4.0  # in logits. From zero, it would take thousands of updates to matter


@keras.saving.register_keras_serializable(package="abivirnet")
class WordCoverage(Layer):
    """The sum of the fixed vectors of the words so far, times a strength from the decoder's state.

    Taken from `WordGrounding`'s output, it lowers the scores of those words and of their synonyms.
    `vectors` are set from outside.

    Call arguments:
        inputs: `[states, words]`.
    """

    _arguments = ("vocabulary_size", "units")

    def __init__(self, vocabulary_size: int, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vocabulary_size = check_positive("vocabulary_size", vocabulary_size)
        self.units = check_positive("units", units)

    def build(self, input_shape: list[Shape]) -> None:
        states, _ = input_shape
        self.vectors = self.add_weight((self.vocabulary_size, self.units), "zeros", trainable=False, name="vectors")
        self.kernel = self.add_weight((states[-1], 1), "zeros", name="kernel")
        self.bias = self.add_weight((1,), keras.initializers.Constant(_FIRST_STRENGTH), name="bias")

    def embed(self, words: Tensor) -> Tensor:
        return ops.cast(ops.take(self.vectors, words, axis=0), self.compute_dtype)

    def step(self, said: Tensor, states: Tensor) -> Tensor:
        strength = weighted_sum(states, self.kernel) + ops.cast(self.bias, states.dtype)
        return ops.expand_dims(strength, -1) * said

    def call(self, inputs: list[Tensor]) -> Tensor:
        states, words = inputs
        return self.step(ops.cumsum(self.embed(words), axis=-2), states)

    def compute_output_shape(self, input_shape: list[Shape]) -> Shape:
        return (*input_shape[0][:-1], self.units)
