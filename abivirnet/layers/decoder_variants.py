"""`AttentionLSTM` with another cell, or with two."""

from typing import Any

import keras
from keras import ops

from abivirnet.base.ops import Tensor, Tensors
from abivirnet.layers.attention_lstm import AttentionLSTM, Projections
from abivirnet.layers.cells import GRU


@keras.saving.register_keras_serializable(package="abivirnet")
class AttentionGRU(AttentionLSTM):
    """`AttentionLSTM` with a GRU, whose state is `h` alone. The reset gate comes after the product, as in Keras."""

    _cell = GRU


@keras.saving.register_keras_serializable(package="abivirnet")
class ConditionalLSTM(AttentionLSTM):
    """`AttentionLSTM` with two cells a word, so that attention knows the last word when it chooses the frames.

        s_t = LSTM_1(word_t, state_t-1)
        a_t = attention queried with the output of s_t
        state_t = LSTM_2(sum_j a_tj w_j, s_t)

    Example:
        >>> tuple(ConditionalLSTM(64)([keras.ops.ones((2, 7, 16)), keras.ops.ones((2, 26, 32))]).shape)
        (2, 7, 64)
    """

    def build(self, input_shape: list[Any]) -> None:
        super().build(input_shape)
        self.second_kernel = self.add_recurrent_kernel("second_kernel", self.recurrent_kernel.shape)
        self.second_bias = self.add_bias("second_bias", self.bias.shape, self._cell.gate_biases)

    def start(self, frames: Tensor, mask: Tensor = None, training: bool | None = False) -> tuple[Projections, Tensors]:
        clip, state = super().start(frames, mask, training)
        clip["second"] = ops.cast(self.second_kernel, self.compute_dtype)
        clip["second_bias"] = ops.cast(self.second_bias, self.compute_dtype)
        return clip, state

    def step(self, clip: Projections, state: Tensors, word_gates: Tensor) -> tuple[Tensors, Tensor]:
        state = self._advance(clip, state, clip["recurrent"], word_gates)
        context_gates, weights = self._attend(clip, state[0])
        return self._advance(clip, state, clip["second"], context_gates, clip["second_bias"]), weights


@keras.saving.register_keras_serializable(package="abivirnet")
class ConditionalGRU(ConditionalLSTM):
    """`ConditionalLSTM` with GRUs, whose state is `h` alone."""

    _cell = GRU
