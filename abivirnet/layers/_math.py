"""Tensor steps that the layers share."""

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


def check_rate(name: str, value: float) -> float:
    if not 0 <= value < 1:
        raise ValueError(f"`{name}` must be at least 0 and under 1. Received: {name}={value!r}")
    return value


def check_positive(name: str, value: int) -> int:
    if not isinstance(value, int) or value < 1:
        raise ValueError(f"`{name}` must be a positive integer. Received: {name}={value!r}")
    return value
