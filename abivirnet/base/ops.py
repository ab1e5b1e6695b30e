"""Tensor steps and types that layers, backbones and training share."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from abivirnet.base.backend import is_converting

Tensor = Any  # a tensor of whichever backend Keras runs on
Tensors = Sequence[Tensor]
Shape = tuple[int | None, ...]


def project(inputs: Tensor, kernel: Tensor) -> Tensor:
    """`inputs @ kernel` as one matrix product. A broadcast product would build a kernel gradient per batch row."""
    if is_converting():  # LiteRT's product takes any rank, and a reshape to a computed shape would split its graph
        return inputs @ ops.convert_to_tensor(kernel)  # `ops.matmul` reshapes too
    flat = ops.matmul(ops.reshape(inputs, (-1, kernel.shape[0])), ops.cast(kernel, inputs.dtype))
    return ops.reshape(flat, (*ops.shape(inputs)[:-1], kernel.shape[1]))


def weighted_sum(inputs: Tensor, column: Tensor) -> Tensor:
    """Over the last axis, by a kernel of one column."""
    if is_converting():  # LiteRT's product would pad the column to dozens
        return ops.sum(inputs * column[:, 0], axis=-1)
    return ops.squeeze(project(inputs, column), -1)


def project_each(inputs: Tensor, kernels: Tensor) -> Tensor:
    """A stack of matrices times a stack of kernels."""
    if is_converting():  # LiteRT's int8 is faster and finer for plain products
        return ops.stack([ops.matmul(*pair) for pair in zip(ops.unstack(inputs), ops.unstack(kernels), strict=True)])
    return ops.matmul(inputs, kernels)


def log_softmax(logits: Tensor) -> Tensor:
    if is_converting():  # LiteRT's own has no vector instructions
        best = ops.log(ops.max(ops.softmax(logits), axis=-1, keepdims=True))
        return logits + (best - ops.max(logits, axis=-1, keepdims=True))
    return ops.log_softmax(logits)


def mix(weights: Tensor, frames: Tensor) -> Tensor:
    """Sums `(clips, frames, width)` under each of `(clips, ..., frames)` weights."""
    if len(weights.shape) == 3:
        return ops.matmul(weights, frames)
    *leading, count = ops.shape(weights)
    return ops.reshape(ops.matmul(ops.reshape(weights, (leading[0], -1, count)), frames), (*leading, frames.shape[-1]))
