"""The encoder's LSTM, which also deepens the decoder."""

from typing import Any

import keras
from keras import ops

from abivirnet.base.ops import Shape, Tensor, Tensors, project, project_each
from abivirnet.layers.base import check_positive
from abivirnet.layers.cells import LSTM
from abivirnet.layers.recurrent import RecurrentLayer, scan


@keras.saving.register_keras_serializable(package="abivirnet")
class SequenceLSTM(RecurrentLayer):
    """An LSTM that returns a state per step, in one direction or both.

    It computes what Keras's `LSTM` and `Bidirectional` do, but projects the inputs of all steps in one product and
    runs both directions in one loop, which is much faster on a CPU.

    Args:
        units: Width of the state in each direction.
        bidirectional: Append the states of a second LSTM that reads backwards.
        return_state: Also return the last `h` and `m`, each `(..., units)`; and then those of the backward direction.
        **kwargs: The initializers, regularizers and dropout that `AttentionLSTM` takes.

    Call arguments:
        inputs: `(..., steps, features)`.
        mask: `(..., steps)`. A masked step leaves the state as it was, and its output is zero.
        initial_state: As `return_state` gives it, in place of zeros.

    Example:
        >>> tuple(SequenceLSTM(8, bidirectional=True)(keras.ops.ones((2, 26, 32))).shape)
        (2, 26, 16)
    """

    _arguments = ("units", "bidirectional", "return_state")

    def __init__(self, units: int, bidirectional: bool = False, return_state: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = check_positive("units", units)
        self.bidirectional = bidirectional
        self.return_state = return_state
        self._directions = 2 if bidirectional else 1
        self._parts = 2 * self._directions  # of the state

    def build(self, input_shape: Shape) -> None:
        gates = 4 * self.units
        self.kernel = self.add_kernel("kernel", (input_shape[-1], self._directions * gates))
        self.recurrent_kernel = self.add_recurrent_kernel("recurrent_kernel", (self._directions, self.units, gates))
        self.bias = self.add_bias("bias", (self._directions, gates), LSTM.gate_biases)

    def step(self, state: Tensors, inputs: Tensor) -> Tensors:
        """One step of a forward-only layer, for search. The first state is zero."""
        from_inputs = project(inputs, self.kernel), ops.cast(self.bias[0], inputs.dtype)
        return LSTM.update(from_inputs, project(state[0], self.recurrent_kernel[0]), state)

    def call(
        self,
        inputs: Tensor,
        mask: Tensor = None,
        training: bool | None = None,
        initial_state: Tensors | None = None,
        inputs_mask: Tensor = None,  # Keras's name for `mask` where it finds several tensor arguments
    ) -> Tensor:
        mask = inputs_mask if mask is None else mask
        *leading, steps, features = ops.shape(inputs)
        zero = ops.zeros((), inputs.dtype)
        inputs = ops.transpose(ops.reshape(inputs, (-1, steps, features)), (1, 0, 2))  # (steps, rows, features)
        inputs = self._dropped(inputs, training, time_axis=0)
        real = ops.ones_like(inputs[:, :, :1], "bool")
        if mask is not None:
            real = ops.transpose(ops.reshape(ops.cast(mask, "bool"), (-1, steps)))[:, :, None]
            inputs = ops.where(real, inputs, zero)
        gates = project(inputs, self.kernel) + ops.reshape(self.bias, (-1,))
        gates = ops.stack(_in_reading_order(ops.split(gates, self._directions, axis=-1)), axis=1)
        recurrent_kernel = ops.cast(self.recurrent_kernel, gates.dtype)
        start = [ops.zeros((self._directions, ops.shape(inputs)[1], self.units), gates.dtype)] * 2  # h and m
        if initial_state is not None:
            given = [ops.reshape(part, (-1, self.units)) for part in self._given_state(initial_state, self._parts)]
            start = [start[0] + ops.stack(given[0::2]), start[1] + ops.stack(given[1::2])]
        scale = self._state_scale(start[0], training)

        def advance(state: Tensors, step: Tensors) -> tuple[Tensors, Tensors]:
            from_state = project_each(state[0] if scale is None else state[0] * scale, recurrent_kernel)
            state = self._fuse(_masked_update)(step[0], from_state, state, step[1])
            return state, state[:1]

        real_by_direction = ops.concatenate(_in_reading_order([real[:, None]] * self._directions), axis=1)
        last, (states,) = scan(advance, start, [gates, real_by_direction], 1)
        states = ops.concatenate(_in_reading_order(ops.unstack(states, self._directions, axis=1)), axis=-1)
        states = ops.transpose(ops.where(real, states, zero), (1, 0, 2))
        states = ops.reshape(states, (*leading, steps, self._directions * self.units))
        if not self.return_state:
            return states
        directions = range(self._directions)
        return [states, *(ops.reshape(part[way], (*leading, self.units)) for way in directions for part in last)]

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor) -> Any:
        return [previous_mask, *[None] * self._parts] if self.return_state else previous_mask

    def compute_output_shape(self, input_shape: Shape) -> Any:
        states = (*input_shape[:-1], self._directions * self.units)
        return [states, *[(*input_shape[:-2], self.units)] * self._parts] if self.return_state else states


def _masked_update(from_inputs: Tensor, from_state: Tensor, state: Tensors, real: Tensor) -> tuple[Tensor, Tensor]:
    hidden, memory = LSTM.update([from_inputs], from_state, state)
    return ops.where(real, hidden, state[0]), ops.where(real, memory, state[1])


def _in_reading_order(directions: list[Tensor]) -> list[Tensor]:
    """Reverses the time axis of the backward direction, if there is one."""
    return [directions[0], *(ops.flip(backward, axis=0) for backward in directions[1:])]
