"""The initializer, regularizer and dropout arguments that the layers with trainable weights share."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import initializers, ops, regularizers

from abivirnet.layers._keras_version import Keras3Layer
from abivirnet.layers._math import Shape, Tensor, check_rate


class TrainableLayer(Keras3Layer):
    """The arguments mean what they do in Keras's own layers."""

    def __init__(
        self,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        dropout: float = 0.0,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.kernel_initializer, self.bias_initializer = map(initializers.get, (kernel_initializer, bias_initializer))
        self.kernel_regularizer, self.bias_regularizer = map(regularizers.get, (kernel_regularizer, bias_regularizer))
        self.dropout, self.seed = check_rate("dropout", dropout), seed
        self.supports_masking = True
        if dropout:
            self.seed_generator = keras.random.SeedGenerator(seed)

    def add_kernel(self, name: str, shape: Shape) -> keras.Variable:
        return self.add_weight(shape, afresh(self.kernel_initializer), regularizer=self.kernel_regularizer, name=name)

    def add_bias(
        self, name: str, shape: Shape, offsets: Sequence[float] = (0.0,), autocast: bool = True
    ) -> keras.Variable:
        """Each of `offsets` is added to the first values of an equal part of the last axis, such as one gate's."""
        initializer = afresh(self.bias_initializer)

        def start(shape: tuple[int, ...], dtype: str | None = None) -> Tensor:
            shift = np.repeat(np.array(offsets, "float32"), shape[-1] // len(offsets))
            return ops.add(initializer(shape, dtype), ops.cast(shift, dtype))

        return self.add_weight(shape, start, regularizer=self.bias_regularizer, autocast=autocast, name=name)

    def _dropped(self, inputs: Tensor, training: bool | None, time_axis: int | None = None) -> Tensor:
        """The same values are dropped all along `time_axis`, as in Keras's recurrent layers."""
        if not (training and self.dropout):
            return inputs
        noise_shape = [1 if axis == time_axis else None for axis in range(len(inputs.shape))]
        return keras.random.dropout(inputs, self.dropout, noise_shape, self.seed_generator)

    def get_config(self) -> dict[str, Any]:
        names = ("kernel_initializer", "bias_initializer", "kernel_regularizer", "bias_regularizer", "dropout", "seed")
        return super().get_config() | self._arguments(*names)

    def _arguments(self, *names: str) -> dict[str, Any]:
        return {name: keras.saving.serialize_keras_object(getattr(self, name)) for name in names}


class RecurrentLayer(TrainableLayer):
    """With the `recurrent_` arguments too, which act on the path from one state to the next."""

    def __init__(
        self,
        recurrent_initializer: Any = "glorot_uniform",
        recurrent_regularizer: Any = None,
        recurrent_dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.recurrent_initializer = initializers.get(recurrent_initializer)
        self.recurrent_regularizer = regularizers.get(recurrent_regularizer)
        self.recurrent_dropout = check_rate("recurrent_dropout", recurrent_dropout)
        if recurrent_dropout and not self.dropout:
            self.seed_generator = keras.random.SeedGenerator(self.seed)

    def add_recurrent_kernel(self, name: str, shape: Shape) -> keras.Variable:
        """A stack of matrices starts as each would alone."""

        def start(shape: tuple[int, ...], dtype: str | None = None) -> Tensor:
            matrices = [afresh(self.recurrent_initializer)(shape[-2:], dtype) for _ in np.ndindex(*shape[:-2])]
            return ops.reshape(ops.stack(matrices), shape)

        return self.add_weight(shape, start, regularizer=self.recurrent_regularizer, name=name)

    def _state_scale(self, state: Tensor, training: bool | None) -> Tensor | None:
        """What recurrent dropout multiplies the state by, at every step."""
        if not (training and self.recurrent_dropout):
            return None
        return keras.random.dropout(ops.ones_like(state), self.recurrent_dropout, seed=self.seed_generator)

    def get_config(self) -> dict[str, Any]:
        names = ("recurrent_initializer", "recurrent_regularizer", "recurrent_dropout")
        return super().get_config() | self._arguments(*names)


def afresh(initializer: Any) -> Any:
    """One Keras initializer repeats its numbers at each call, even when it was given no seed."""
    return initializer.clone() if isinstance(initializer, initializers.Initializer) else initializer
