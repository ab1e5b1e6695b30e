"""Doubly stochastic attention: a loss that asks each frame to be looked at once over a caption."""

from typing import Any

import keras
from keras import ops

from abivirnet.base.ops import Shape, Tensor
from abivirnet.layers.base import Layer


@keras.saving.register_keras_serializable(package="abivirnet")
class AttentionPenalty(Layer):
    """Adds `rate * sum_j (1 - sum_t a_tj)^2`, averaged over captions, to the model's loss. Returns the attention.

    Masked words and frames do not count, nor do captions that are masked throughout. Its output must lead to one of
    the model's outputs, as through a `DeepOutput`, or a functional model leaves the layer out.

    Args:
        rate: The penalty's weight.

    Call arguments:
        inputs: `[attention, frames]`: a decoder's weights, and the frames that it was given, for their mask.
        mask: `[word_mask, frame_mask]`, either of which may be None.

    Example:
        >>> layer = AttentionPenalty(0.5)
        >>> _ = layer([keras.ops.ones((1, 4, 2)) / 2, keras.ops.ones((1, 2, 8))])
        >>> float(layer.losses[0])
        1.0
    """

    _arguments = ("rate",)

    def __init__(self, rate: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not rate >= 0:
            raise ValueError(f"`rate` must be 0 or more. Received: rate={rate!r}")
        self.rate = rate

    def call(self, inputs: list[Tensor], mask: list[Tensor] | None = None) -> Tensor:
        attention, frames = inputs
        word_mask, frame_mask = mask or (None, None)
        word_mask = ops.ones_like(attention[..., 0]) if word_mask is None else word_mask
        frame_mask = ops.ones_like(frames[:, :, 0]) if frame_mask is None else frame_mask
        total, captions = attention_penalty(attention, word_mask, frame_mask)
        self.add_loss(self.rate * total / ops.maximum(captions, 1.0))
        return attention

    def compute_mask(self, inputs: list[Tensor], previous_mask: list[Tensor] | None) -> Tensor:
        return previous_mask[0] if previous_mask else None

    def compute_output_shape(self, input_shape: list[Shape]) -> Shape:
        return input_shape[0]


def attention_penalty(attention: Tensor, word_mask: Tensor, frame_mask: Tensor) -> tuple[Tensor, Tensor]:
    """The sum of the captions' penalties, and the number of captions that have a word."""
    attention, words, frames = (ops.cast(part, "float32") for part in (attention, word_mask, frame_mask))
    if len(attention.shape) == 4:
        frames = frames[:, None]
    looks = ops.sum(attention * words[..., None], axis=-2)
    is_real = ops.max(words, axis=-1)
    return ops.sum(ops.square(1 - looks) * frames * is_real[..., None]), ops.sum(is_real)
