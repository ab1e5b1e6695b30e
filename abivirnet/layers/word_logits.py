"""The last layer: a score for every word."""

from typing import Any

import keras
from keras import ops

from abivirnet.layers._math import Shape, Tensor, check_positive, project


@keras.saving.register_keras_serializable(package="abivirnet")
class WordLogits(keras.layers.Layer):
    """A dense layer that makes one matrix product of an input of any rank, and returns float32."""

    def __init__(self, vocabulary_size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vocabulary_size = check_positive("vocabulary_size", vocabulary_size)
        self.supports_masking = True

    def build(self, input_shape: Shape) -> None:
        self.kernel = self.add_weight((input_shape[-1], self.vocabulary_size), name="kernel")
        self.bias = self.add_weight((self.vocabulary_size,), "zeros", autocast=False, name="bias")

    def call(self, inputs: Tensor) -> Tensor:
        return ops.cast(project(inputs, self.kernel), "float32") + ops.cast(self.bias, "float32")

    def compute_output_spec(self, inputs: Tensor) -> keras.KerasTensor:
        return keras.KerasTensor((*inputs.shape[:-1], self.vocabulary_size), "float32")

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"vocabulary_size": self.vocabulary_size}
