"""The hidden layer between the decoder and the vocabulary."""

from typing import Any

import keras
from keras import ops

from abivirnet.base.ops import Shape, Tensor, mix, project
from abivirnet.layers.base import TrainableLayer, check_positive


@keras.saving.register_keras_serializable(package="abivirnet")
class DeepOutput(TrainableLayer):
    """`tanh(Q state + R word + S context + b)`, where the context is the frames mixed by the attention weights.

    Args:
        units: Width of the output.
        use_context: Include `S context`. Both papers' code has it, and their equations do not.
        **kwargs: The kernels' and the bias's initializers and regularizers, `dropout` of the inputs, and `seed`.

    Call arguments:
        inputs: `[states, words, attention, frames]`: the outputs and the inputs of an `AttentionLSTM`.

    Example:
        >>> from abivirnet.layers import AttentionLSTM
        >>> words, frames = keras.ops.ones((2, 7, 16)), keras.ops.ones((2, 26, 32))
        >>> states, attention = AttentionLSTM(64, return_attention=True)([words, frames])
        >>> tuple(DeepOutput(20)([states, words, attention, frames]).shape)
        (2, 7, 20)
    """

    _arguments = ("units", "use_context")

    def __init__(self, units: int, use_context: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = check_positive("units", units)
        self.use_context = use_context

    def build(self, input_shape: list[Shape]) -> None:
        states, words, _, frames = input_shape
        self.state_kernel = self.add_kernel("state_kernel", (states[-1], self.units))
        self.word_kernel = self.add_kernel("word_kernel", (words[-1], self.units))
        self.bias = self.add_bias("bias", (self.units,))
        if self.use_context:
            self.context_kernel = self.add_kernel("context_kernel", (frames[-1], self.units))

    def start(self, frames: Tensor) -> dict[str, Tensor]:
        """The work done once per clip."""
        frames = ops.cast(frames, self.compute_dtype)
        return {"context": project(frames, self.context_kernel)} if self.use_context else {}

    def step(self, clip: dict[str, Tensor], states: Tensor, words: Tensor, attention: Tensor) -> Tensor:
        """The output for any number of words of each clip."""
        total = project(states, self.state_kernel) + project(ops.cast(words, states.dtype), self.word_kernel)
        if self.use_context:
            total += mix(attention, clip["context"])
        return ops.tanh(total + ops.cast(self.bias, total.dtype))

    def call(self, inputs: list[Tensor], training: bool | None = None) -> Tensor:
        states, words, attention, frames = inputs
        states, words, frames = (self._dropped(part, training) for part in (states, words, frames))
        return self.step(self.start(frames), states, words, attention)

    def compute_mask(self, inputs: list[Tensor], previous_mask: list[Tensor] | None) -> Tensor:
        return previous_mask[0] if previous_mask else None

    def compute_output_shape(self, input_shape: list[Shape]) -> Shape:
        return (*input_shape[0][:-1], self.units)
