"""The last layer: a score for every word."""

from typing import Any

import keras
from keras import ops

from abivirnet.layers._math import Shape, Tensor, check_positive, project


@keras.saving.register_keras_serializable(package="abivirnet")
class WordLogits(keras.layers.Layer):
    """A dense layer that makes one matrix product of an input of any rank, and returns float32.

    The last `fixed_width` inputs, those of a `WordGrounding`, meet word vectors that do not train.
    """

    def __init__(self, vocabulary_size: int, fixed_width: int = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vocabulary_size = check_positive("vocabulary_size", vocabulary_size)
        self.fixed_width = fixed_width
        self.supports_masking = True

    def build(self, input_shape: Shape) -> None:
        width = (input_shape[-1] or 0) - self.fixed_width
        self.kernel = self.add_weight((width, self.vocabulary_size), name="kernel")
        self.bias = self.add_weight((self.vocabulary_size,), "zeros", autocast=False, name="bias")
        if self.fixed_width:
            self.vectors = self.add_weight(
                (self.fixed_width, self.vocabulary_size), "zeros", trainable=False, name="vectors"
            )

    def whole_kernel(self) -> Tensor:
        return ops.concatenate([self.kernel, self.vectors]) if self.fixed_width else self.kernel

    def call(self, inputs: Tensor) -> Tensor:
        return ops.cast(project(inputs, self.whole_kernel()), "float32") + ops.cast(self.bias, "float32")

    def compute_output_spec(self, inputs: Tensor) -> keras.KerasTensor:
        return keras.KerasTensor((*inputs.shape[:-1], self.vocabulary_size), "float32")

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"vocabulary_size": self.vocabulary_size, "fixed_width": self.fixed_width}
