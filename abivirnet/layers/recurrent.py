"""What the layers with a loop over time share: the `recurrent_` arguments, and the loop."""

from collections.abc import Callable
from functools import cache
from typing import Any

import keras
import numpy as np
from keras import ops

from abivirnet.base.backend import fused, is_converting
from abivirnet.base.ops import Shape, Tensor, Tensors
from abivirnet.layers.base import TrainableLayer, afresh, check_rate

_fused_once = cache(fused)


class RecurrentLayer(TrainableLayer):
    """The `recurrent_` arguments act on the path from one state to the next."""

    _arguments: tuple[str, ...] = ("recurrent_initializer", "recurrent_regularizer", "recurrent_dropout")
    _fuses = False

    def __init__(
        self,
        recurrent_initializer: Any = "glorot_uniform",
        recurrent_regularizer: Any = None,
        recurrent_dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.recurrent_initializer = keras.initializers.get(recurrent_initializer)
        self.recurrent_regularizer = keras.regularizers.get(recurrent_regularizer)
        self.recurrent_dropout = check_rate("recurrent_dropout", recurrent_dropout)
        if recurrent_dropout and not self.dropout:
            self.seed_generator = keras.random.SeedGenerator(self.seed)

    def add_recurrent_kernel(self, name: str, shape: Shape) -> keras.Variable:
        """A stack of matrices starts as each would alone."""

        def start(shape: tuple[int, ...], dtype: str | None = None) -> Tensor:
            matrices = [afresh(self.recurrent_initializer)(shape[-2:], dtype) for _ in np.ndindex(*shape[:-2])]
            return ops.reshape(ops.stack(matrices), shape)

        return self.add_weight(shape, start, regularizer=self.recurrent_regularizer, name=name)

    def _given_state(self, initial_state: Tensors, parts: int) -> list[Tensor]:
        state = keras.tree.flatten(initial_state)
        if [part.shape[-1] for part in state] != [self.units] * parts:
            shapes = [tuple(part.shape) for part in state]
            raise ValueError(f"`initial_state` must be {parts} tensor(s), each {self.units} wide. Received: {shapes}")
        return [ops.cast(part, self.compute_dtype) for part in state]

    def _state_scale(self, state: Tensor, training: bool | None) -> Tensor | None:
        """What recurrent dropout multiplies the state by, at every step."""
        if not (training and self.recurrent_dropout):
            return None
        return keras.random.dropout(ops.ones_like(state), self.recurrent_dropout, seed=self.seed_generator)

    def _fuse(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """The same function, compiled on its own after `fuse_loops`."""
        return _fused_once(function) if self._fuses else function


def fuse_loops(network: keras.Model) -> None:
    """Speeds up a network's loops, at the cost of a short compilation for each number of clips, rows and frames."""
    for layer in network.layers:
        if isinstance(layer, RecurrentLayer):
            layer._fuses = True


def scan(
    step: Callable[[Tensors, Tensors], tuple[Tensors, Tensors]], state: Tensors, sequence: Tensors, outputs: int
) -> tuple[Tensors, Tensors]:
    """`keras.ops.scan`, for a `step` that returns its state and `outputs` tensors of the state's dtype.

    On TensorFlow, Keras's own states no bound for its loop, so XLA cannot compile its gradient.
    """
    if is_converting():
        return _unrolled(step, state, sequence)
    if keras.backend.backend() != "tensorflow":
        return ops.scan(step, tuple(state), tuple(sequence))
    import tensorflow as tf

    length = tf.shape(sequence[0])[0]
    inputs = [tf.TensorArray(part.dtype, length, element_shape=part.shape[1:]).unstack(part) for part in sequence]

    def body(time: Tensor, state: Tensors, written: Tensors) -> tuple[Tensor, Tensors, Tensors]:
        new_state, results = step(state, [part.read(time) for part in inputs])
        new_state = tuple(tf.ensure_shape(new, old.shape) for new, old in zip(new_state, state, strict=True))
        return time + 1, new_state, [part.write(time, result) for part, result in zip(written, results, strict=True)]

    start = 0, tuple(state), [tf.TensorArray(state[0].dtype, length) for _ in range(outputs)]
    _, state, written = tf.while_loop(lambda time, *_: time < length, body, start, maximum_iterations=length)
    stacked = [part.stack() for part in written]
    return state, [tf.ensure_shape(part, (sequence[0].shape[0], *part.shape[1:])) for part in stacked]


def _unrolled(
    step: Callable[[Tensors, Tensors], tuple[Tensors, Tensors]], state: Tensors, sequence: Tensors
) -> tuple[Tensors, Tensors]:
    """LiteRT has no built-in operations for the lists that a loop writes to."""
    written = []
    for inputs in zip(*map(ops.unstack, sequence), strict=True):
        state, results = step(state, inputs)
        written.append(results)
    return state, [ops.stack(part) for part in zip(*written, strict=True)]
