"""The recurrent cells, from the point where their matrix products are done. The gates are in Keras's order."""

from collections.abc import Callable
from dataclasses import dataclass

from keras import ops

from abivirnet.base.ops import Tensor, Tensors


@dataclass(frozen=True)
class Cell:
    """`update` maps the inputs' shares of the gates, the state's share, and the state, to the new state."""

    gate_biases: tuple[float, ...]
    states: int  # the first is the output
    update: Callable[[Tensors, Tensor, Tensors], Tensors]


def _lstm(from_inputs: Tensors, from_state: Tensor, state: Tensors) -> Tensors:
    """`m_t = f m_t-1 + i tanh(c)`, and `h_t = o tanh(m_t)`."""
    gates = sum(from_inputs[1:], from_inputs[0]) + from_state
    input_gate, forget_gate, candidate, output_gate = ops.split(gates, 4, axis=-1)
    memory = ops.sigmoid(forget_gate) * state[1] + ops.sigmoid(input_gate) * ops.tanh(candidate)
    return ops.sigmoid(output_gate) * ops.tanh(memory), memory


def _gru(from_inputs: Tensors, from_state: Tensor, state: Tensors) -> Tensors:
    input_update, input_reset, input_candidate = ops.split(sum(from_inputs[1:], from_inputs[0]), 3, axis=-1)
    state_update, state_reset, state_candidate = ops.split(from_state, 3, axis=-1)
    keep = ops.sigmoid(input_update + state_update)
    candidate = ops.tanh(input_candidate + ops.sigmoid(input_reset + state_reset) * state_candidate)
    return (keep * state[0] + (1 - keep) * candidate,)


LSTM = Cell(gate_biases=(0.0, 1.0, 0.0, 0.0), states=2, update=_lstm)  # the forget gate starts open
GRU = Cell(gate_biases=(0.0, 0.0, 0.0), states=1, update=_gru)
