"""Uses a word up once it is said."""

from typing import Any

import keras
from keras import ops

from abivirnet.base.ops import Shape, Tensor
from abivirnet.layers.base import Layer, check_positive

# What a word loses from its logit once it is said. Learned, it falls to 1 for the sake of pairs such as "fire truck",
# and words then come twice. Fixed, the rest of the network makes up for those pairs.
_STRENGTH = 6.0


@keras.saving.register_keras_serializable(package="abivirnet")
class WordCoverage(Layer):
    """For each place in `(..., words)` ids, the sum of the fixed vectors of the words so far.

    Taken from `WordGrounding`'s output, it lowers the scores of those words and of their synonyms.
    `vectors` are set from outside.
    """

    _arguments = ("vocabulary_size", "units")

    def __init__(self, vocabulary_size: int, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vocabulary_size = check_positive("vocabulary_size", vocabulary_size)
        self.units = check_positive("units", units)

    def build(self, input_shape: Shape) -> None:
        self.vectors = self.add_weight((self.vocabulary_size, self.units), "zeros", trainable=False, name="vectors")

    def embed(self, words: Tensor) -> Tensor:
        return _STRENGTH * ops.cast(ops.take(self.vectors, words, axis=0), self.compute_dtype)

    def call(self, inputs: Tensor) -> Tensor:
        return ops.cumsum(self.embed(inputs), axis=-2)

    def compute_output_spec(self, inputs: Tensor) -> keras.KerasTensor:
        return keras.KerasTensor((*inputs.shape, self.units), self.compute_dtype)
