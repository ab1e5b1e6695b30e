"""What the layers share: checks of their arguments, and Keras's initializers, regularizers and dropout."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import initializers, ops, regularizers

from abivirnet.base.ops import Shape, Tensor


class Layer(keras.layers.Layer):
    """A subclass lists its constructor's arguments in `_arguments`, which are then its config."""

    _arguments: tuple[str, ...] = ()

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Beside Keras 3, `tf.keras` may still be the legacy package.
        if any(type(value).__module__.startswith("tf_keras.") for value in keras.tree.flatten(args)):
            raise TypeError(
                f"{type(self).__name__} is a Keras 3 layer, and its input is from legacy Keras 2 (tf_keras). "
                "Build the model with `import keras`, or unset TF_USE_LEGACY_KERAS."
            )
        return super().__call__(*args, **kwargs)

    def get_config(self) -> dict[str, Any]:
        names = [name for kind in type(self).__mro__ for name in vars(kind).get("_arguments", ())]
        return super().get_config() | {name: keras.saving.serialize_keras_object(getattr(self, name)) for name in names}


class TrainableLayer(Layer):
    """The arguments mean what they do in Keras's own layers."""

    _arguments: tuple[str, ...] = (
        "kernel_initializer",
        "bias_initializer",
        "kernel_regularizer",
        "bias_regularizer",
        "dropout",
        "seed",
    )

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
        self.kernel_initializer = initializers.get(kernel_initializer)
        self.bias_initializer = initializers.get(bias_initializer)
        self.kernel_regularizer = regularizers.get(kernel_regularizer)
        self.bias_regularizer = regularizers.get(bias_regularizer)
        self.dropout = check_rate("dropout", dropout)
        self.seed = seed
        if dropout:
            self.seed_generator = keras.random.SeedGenerator(seed)

    def add_kernel(self, name: str, shape: Shape) -> keras.Variable:
        return self.add_weight(shape, afresh(self.kernel_initializer), regularizer=self.kernel_regularizer, name=name)

    def add_bias(
        self, name: str, shape: Shape, offsets: Sequence[float] = (0.0,), autocast: bool = True
    ) -> keras.Variable:
        """Each of `offsets` is added to the first values of an equal part of the last axis, such as one gate's."""

        def start(shape: tuple[int, ...], dtype: str | None = None) -> Tensor:
            shift = np.repeat(np.array(offsets, "float32"), shape[-1] // len(offsets))
            return ops.add(afresh(self.bias_initializer)(shape, dtype), ops.cast(shift, dtype))

        return self.add_weight(shape, start, regularizer=self.bias_regularizer, autocast=autocast, name=name)

    def _dropped(self, inputs: Tensor, training: bool | None, time_axis: int | None = None) -> Tensor:
        """The same values are dropped all along `time_axis`, as in Keras's recurrent layers."""
        if not (training and self.dropout):
            return inputs
        noise_shape = [1 if axis == time_axis else None for axis in range(len(inputs.shape))]
        return keras.random.dropout(inputs, self.dropout, noise_shape, self.seed_generator)


def afresh(initializer: Any) -> Any:
    """One Keras initializer repeats its numbers at each call, even when it was given no seed."""
    return initializer.clone() if isinstance(initializer, initializers.Initializer) else initializer


def check_rate(name: str, value: float) -> float:
    if not 0 <= value < 1:
        raise ValueError(f"`{name}` must be at least 0 and under 1. Received: {name}={value!r}")
    return value


def check_positive(name: str, value: int) -> int:
    if not isinstance(value, int) or value < 1:
        raise ValueError(f"`{name}` must be a positive integer. Received: {name}={value!r}")
    return value
