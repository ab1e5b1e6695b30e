"""Tensor steps that the layers share."""

from typing import Any

import numpy as np
from keras import ops

Tensor = Any  # a tensor of whichever backend Keras runs on
Shape = tuple[int | None, ...]


def project(inputs: Tensor, kernel: Tensor) -> Tensor:
    """`inputs @ kernel` as one matrix product. A broadcast product would build a kernel gradient per batch row."""
    flat = ops.matmul(ops.reshape(inputs, (-1, kernel.shape[0])), ops.cast(kernel, inputs.dtype))
    return ops.reshape(flat, (*ops.shape(inputs)[:-1], kernel.shape[1]))


def mix(weights: Tensor, frames: Tensor) -> Tensor:
    """Sums `(clips, frames, width)` under each of `(clips, ..., frames)` weights."""
    *leading, count = ops.shape(weights)
    return ops.reshape(ops.matmul(ops.reshape(weights, (leading[0], -1, count)), frames), (*leading, frames.shape[-1]))


def lstm_update(gates: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
    """The new hidden state and memory, from gates in Keras's order: input, forget, candidate, output."""
    write, forget, candidate, read = ops.split(gates, 4, axis=-1)
    memory = ops.sigmoid(forget) * memory + ops.sigmoid(write) * ops.tanh(candidate)
    return ops.sigmoid(read) * ops.tanh(memory), memory


def lstm_bias(shape: tuple[int, ...], dtype: str | None = None) -> Tensor:
    """An initializer that starts the forget gate open."""
    return ops.cast(np.broadcast_to(np.repeat([0.0, 1.0, 0.0, 0.0], shape[-1] // 4), shape).astype("float32"), dtype)


def check_positive(name: str, value: int) -> int:
    if not isinstance(value, int) or value < 1:
        raise ValueError(f"`{name}` must be a positive integer. Received: {name}={value!r}")
    return value
