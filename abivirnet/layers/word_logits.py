"""The last layer: a score for every word."""

from typing import Any

import keras
from keras import ops

from abivirnet.base.ops import Shape, Tensor, project
from abivirnet.layers.base import TrainableLayer, check_positive


@keras.saving.register_keras_serializable(package="abivirnet")
class WordLogits(TrainableLayer):
    """A dense layer that makes one matrix product of an input of any rank, and returns float32.

    Args:
        vocabulary_size: Width of the output.
        tied_to: A `keras.layers.Embedding`, whose table is then used as the kernel. Saving and loading keep that
            tie. `clone_model` and `model_from_json` give this layer a table of its own.
        fixed_width: How many of the last inputs are multiplied by `vectors`, a frozen matrix that you assign.
        **kwargs: The kernel's and the bias's initializers and regularizers, `dropout` of the inputs, and `seed`.

    Example:
        >>> embedding = keras.layers.Embedding(100, 16)
        >>> logits = WordLogits(100, tied_to=embedding)
        >>> tuple(logits(embedding(keras.ops.ones((2, 7), "int32"))).shape), logits.count_params()
        ((2, 7, 100), 1700)
    """

    _arguments = ("vocabulary_size", "tied_to", "fixed_width")

    def __init__(
        self,
        vocabulary_size: int,
        tied_to: keras.layers.Embedding | None = None,
        fixed_width: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.vocabulary_size = check_positive("vocabulary_size", vocabulary_size)
        self.tied_to = tied_to
        self.fixed_width = fixed_width

    def build(self, input_shape: Shape) -> None:
        width = (input_shape[-1] or 0) - self.fixed_width
        if self.tied_to is None:
            self.kernel = self.add_kernel("kernel", (width, self.vocabulary_size))
        elif (table := (self.tied_to.input_dim, self.tied_to.output_dim)) != (self.vocabulary_size, width):
            raise ValueError(f"`tied_to` needs a table of {(self.vocabulary_size, width)}. Received: one of {table}")
        elif not self.tied_to.built:
            self.tied_to.build()
        self.bias = self.add_bias("bias", (self.vocabulary_size,), autocast=False)
        if self.fixed_width:
            self.vectors = self.add_weight(
                (self.fixed_width, self.vocabulary_size), "zeros", trainable=False, name="vectors"
            )

    def whole_kernel(self) -> Tensor:
        kernel = self.kernel if self.tied_to is None else ops.transpose(self.tied_to.embeddings)
        return ops.concatenate([kernel, self.vectors]) if self.fixed_width else kernel

    def call(self, inputs: Tensor, training: bool | None = None) -> Tensor:
        logits = project(self._dropped(inputs, training), self.whole_kernel())
        return ops.cast(logits, "float32") + ops.cast(self.bias, "float32")

    def compute_output_spec(self, inputs: Tensor, training: bool | None = None) -> keras.KerasTensor:
        return keras.KerasTensor((*inputs.shape[:-1], self.vocabulary_size), "float32")

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "WordLogits":
        tied_to = keras.saving.deserialize_keras_object(config.get("tied_to"))
        return cls(**config | {"tied_to": tied_to})
