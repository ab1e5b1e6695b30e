"""A loop over time that can be differentiated under XLA on every backend."""

from collections.abc import Callable
from functools import cache
from typing import Any

import keras
from keras import ops

from abivirnet._backend import fused
from abivirnet.layers._math import Tensor, Tensors
from abivirnet.layers._weights import RecurrentLayer

_fused_once = cache(fused)


class LoopLayer(RecurrentLayer):
    """A layer with a loop over time, whose elementwise parts can be compiled on their own."""

    _fuses = False

    def _fuse(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return _fused_once(function) if self._fuses else function


def fuse_loops(network: keras.Model) -> None:
    """Speeds up a network's loops, at the cost of a short compilation for each number of clips, rows and frames."""
    for layer in network.layers:
        if isinstance(layer, LoopLayer):
            layer._fuses = True


def scan(
    step: Callable[[Tensors, Tensors], tuple[Tensors, Tensors]], state: Tensors, sequence: Tensors, outputs: int
) -> tuple[Tensors, Tensors]:
    """`keras.ops.scan`, for a `step` that returns its state and `outputs` tensors of the state's dtype.

    On TensorFlow, Keras's own states no bound for its loop, so XLA cannot compile its gradient.
    """
    if keras.backend.backend() != "tensorflow":
        return ops.scan(step, tuple(state), tuple(sequence))
    import tensorflow as tf

    length, static_length = tf.shape(sequence[0])[0], sequence[0].shape[0]
    inputs = [tf.TensorArray(part.dtype, length, element_shape=part.shape[1:]).unstack(part) for part in sequence]

    def body(time: Tensor, state: Tensors, written: Tensors) -> tuple[Tensor, Tensors, Tensors]:
        new_state, results = step(state, [part.read(time) for part in inputs])
        new_state = tuple(tf.ensure_shape(new, old.shape) for new, old in zip(new_state, state, strict=True))
        return time + 1, new_state, [part.write(time, result) for part, result in zip(written, results, strict=True)]

    start = 0, tuple(state), [tf.TensorArray(state[0].dtype, length) for _ in range(outputs)]
    _, state, written = tf.while_loop(lambda time, *_: time < length, body, start, maximum_iterations=length)
    stacked = [part.stack() for part in written]
    return state, [tf.ensure_shape(part, (static_length, *part.shape[1:])) for part in stacked]
