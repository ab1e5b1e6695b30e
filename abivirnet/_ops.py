"""Tensor steps and types that layers, backbones and training share."""

from collections.abc import Sequence
from typing import Any

from keras import ops

Tensor = Any  # a tensor of whichever backend Keras runs on
Tensors = Sequence[Tensor]
Shape = tuple[int | None, ...]


def project(inputs: Tensor, kernel: Tensor) -> Tensor:
    """`inputs @ kernel` as one matrix product. A broadcast product would build a kernel gradient per batch row."""
    flat = ops.matmul(ops.reshape(inputs, (-1, kernel.shape[0])), ops.cast(kernel, inputs.dtype))
    return ops.reshape(flat, (*ops.shape(inputs)[:-1], kernel.shape[1]))


def mix(weights: Tensor, frames: Tensor) -> Tensor:
    """Sums `(clips, frames, width)` under each of `(clips, ..., frames)` weights."""
    *leading, count = ops.shape(weights)
    return ops.reshape(ops.matmul(ops.reshape(weights, (leading[0], -1, count)), frames), (*leading, frames.shape[-1]))
