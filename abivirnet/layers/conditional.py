"""Conditional decoders: attention already knows the last word when it chooses the frames."""

from typing import Any

import keras
from keras import ops

from abivirnet.layers._attention import Projections
from abivirnet.layers._cells import GRU, LSTM
from abivirnet.layers._decoder import AttentionDecoder
from abivirnet.layers._math import Tensor, Tensors


class _Conditional(AttentionDecoder):
    def build(self, input_shape: list[Any]) -> None:
        super().build(input_shape)
        self.second_kernel = self.add_recurrent_kernel("second_kernel", self.recurrent_kernel.shape)
        self.second_bias = self.add_bias("second_bias", self.bias.shape, self._cell.gate_biases)

    def start(self, frames: Tensor, mask: Tensor = None) -> tuple[Projections, Tensors]:
        clip, state = super().start(frames, mask)
        kernel, bias = (ops.cast(weight, self.compute_dtype) for weight in (self.second_kernel, self.second_bias))
        return clip | {"second": kernel, "second_bias": bias}, state

    def step(self, clip: Projections, state: Tensors, word_gates: Tensor) -> tuple[Tensors, Tensor]:
        state = self._advance(clip, state, clip["recurrent"], word_gates)
        context_gates, weights = self._attend(clip, state[0])
        return self._advance(clip, state, clip["second"], context_gates, clip["second_bias"]), weights


@keras.saving.register_keras_serializable(package="abivirnet")
class ConditionalLSTM(_Conditional):
    """Two cells a word, with the arguments, inputs and outputs of `AttentionLSTM`.

        s_t = LSTM_1(word_t, state_t-1)
        a_t = attention queried with the output of s_t
        state_t = LSTM_2(sum_j a_tj w_j, s_t)

    Example:
        >>> tuple(ConditionalLSTM(64)([keras.ops.ones((2, 7, 16)), keras.ops.ones((2, 26, 32))]).shape)
        (2, 7, 64)
    """

    _cell = LSTM


@keras.saving.register_keras_serializable(package="abivirnet")
class ConditionalGRU(_Conditional):
    """`ConditionalLSTM` with GRUs, whose state is `h` alone."""

    _cell = GRU
