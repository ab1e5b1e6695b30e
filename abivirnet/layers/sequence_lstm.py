"""The encoder's LSTM, which also deepens the decoder."""

from typing import Any

import keras
from keras import ops

from abivirnet.layers._math import Shape, Tensor, check_positive, lstm_bias, lstm_update, project
from abivirnet.layers._scan import LoopLayer, Tensors, scan


@keras.saving.register_keras_serializable(package="abivirnet")
class SequenceLSTM(LoopLayer):
    """An LSTM that returns a state per step, in one direction or both.

    It computes what Keras's `LSTM` and `Bidirectional` do, but projects the inputs of all steps in one product and
    runs both directions in one loop, which is much faster on a CPU.

    Args:
        units: Width of the state in each direction.
        bidirectional: Append the states of a second LSTM that reads backwards.

    Call arguments:
        inputs: `(..., steps, features)`.
        mask: `(..., steps)`. A masked step leaves the state as it was, and its output is zero.

    Example:
        >>> tuple(SequenceLSTM(8, bidirectional=True)(keras.ops.ones((2, 26, 32))).shape)
        (2, 26, 16)
    """

    def __init__(self, units: int, bidirectional: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = check_positive("units", units)
        self.bidirectional = bidirectional
        self.supports_masking = True
        self._directions = 2 if bidirectional else 1

    def build(self, input_shape: Shape) -> None:
        gates, limit = 4 * self.units, (6 / (5 * self.units)) ** 0.5
        glorot_per_direction = keras.initializers.RandomUniform(-limit, limit)
        self.kernel = self.add_weight((input_shape[-1], self._directions * gates), name="kernel")
        self.recurrent_kernel = self.add_weight(
            (self._directions, self.units, gates), glorot_per_direction, name="recurrent_kernel"
        )
        self.bias = self.add_weight((self._directions, gates), lstm_bias, name="bias")

    def step(self, state: tuple[Tensor, Tensor], inputs: Tensor) -> tuple[Tensor, Tensor]:
        """One step of a forward-only layer, for search. The first state is zero."""
        gates = project(inputs, self.kernel) + project(state[0], self.recurrent_kernel[0])
        return lstm_update(gates + ops.cast(self.bias[0], gates.dtype), state[1])

    def call(self, inputs: Tensor, mask: Tensor = None) -> Tensor:
        *leading, steps, features = ops.shape(inputs)
        zero = ops.zeros((), inputs.dtype)
        inputs = ops.transpose(ops.reshape(inputs, (-1, steps, features)), (1, 0, 2))  # (steps, rows, features)
        real = ops.ones_like(inputs[:, :, :1], "bool")
        if mask is not None:
            real = ops.transpose(ops.reshape(ops.cast(mask, "bool"), (-1, steps)))[:, :, None]
            inputs = ops.where(real, inputs, zero)
        gates = project(inputs, self.kernel) + ops.reshape(self.bias, (-1,))
        gates = ops.stack(_in_reading_order(ops.split(gates, self._directions, axis=-1)), axis=1)
        recurrent_kernel = ops.cast(self.recurrent_kernel, gates.dtype)

        def advance(state: Tensors, step: Tensors) -> tuple[Tensors, Tensors]:
            state = self._fuse(_masked_update)(step[0], ops.matmul(state[0], recurrent_kernel), state, step[1])
            return state, state[:1]

        start = ops.zeros((self._directions, ops.shape(inputs)[1], self.units), gates.dtype)
        real_by_direction = ops.stack(_in_reading_order([real] * self._directions), axis=1)
        _, (states,) = scan(advance, (start, start), [gates, real_by_direction], 1)
        states = ops.concatenate(_in_reading_order(ops.unstack(states, self._directions, axis=1)), axis=-1)
        states = ops.transpose(ops.where(real, states, zero), (1, 0, 2))
        return ops.reshape(states, (*leading, steps, self._directions * self.units))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[:-1], self._directions * self.units)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units, "bidirectional": self.bidirectional}


def _masked_update(from_inputs: Tensor, from_state: Tensor, state: Tensors, real: Tensor) -> tuple[Tensor, Tensor]:
    hidden, memory = lstm_update(from_inputs + from_state, state[1])
    return ops.where(real, hidden, state[0]), ops.where(real, memory, state[1])


def _in_reading_order(directions: list[Tensor]) -> list[Tensor]:
    """Reverses the time axis of the backward direction, if there is one."""
    return [directions[0], *(ops.flip(backward, axis=0) for backward in directions[1:])]
