"""The recurrent cells, from the point where their matrix products are done."""

from collections.abc import Callable
from dataclasses import dataclass

from keras import ops

from abivirnet.layers._math import Tensor, Tensors


@dataclass(frozen=True)
class Cell:
    """`update` maps the inputs' shares of the gates, the state's share, and the state, to the new state."""

    gate_biases: tuple[float, ...]
    states: int  # the first is the output
    update: Callable[[Tensors, Tensor, Tensors], Tensors]


def _lstm(from_inputs: Tensors, from_state: Tensor, state: Tensors) -> Tensors:
    write, forget, candidate, read = ops.split(sum(from_inputs[1:], from_inputs[0]) + from_state, 4, axis=-1)
    memory = ops.sigmoid(forget) * state[1] + ops.sigmoid(write) * ops.tanh(candidate)
    return ops.sigmoid(read) * ops.tanh(memory), memory


def _gru(from_inputs: Tensors, from_state: Tensor, state: Tensors) -> Tensors:
    new, old = ops.split(sum(from_inputs[1:], from_inputs[0]), 3, axis=-1), ops.split(from_state, 3, axis=-1)
    keep, reset = ops.sigmoid(new[0] + old[0]), ops.sigmoid(new[1] + old[1])
    return (keep * state[0] + (1 - keep) * ops.tanh(new[2] + reset * old[2]),)


# The gates are in Keras's order, and the forget gate starts open.
LSTM, GRU = Cell((0.0, 1.0, 0.0, 0.0), 2, _lstm), Cell((0.0, 0.0, 0.0), 1, _gru)
