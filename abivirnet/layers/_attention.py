"""The ways to score frames against a state. Each keeps its weights in the layer that it serves."""

from collections.abc import Callable
from typing import Any

from keras import ops

from abivirnet.layers._math import Tensor, project
from abivirnet.layers._weights import TrainableLayer

Projections = dict[str, Tensor]  # what is computed once for a clip


class Uniform:
    """Every frame alike, which is mean pooling."""

    def __init__(self, layer: TrainableLayer, features: int, units: int, width: int) -> None:
        pass

    def start(self, frames: Tensor) -> Projections:
        return {}

    def energies(self, clip: Projections, hidden: Tensor, fuse: Callable[..., Any]) -> Tensor:
        """`(clips, rows, frames)`, or what broadcasts to it, from `(clips, rows, units)` states."""
        return ops.zeros_like(hidden[:, :, :1])


class Additive(Uniform):
    """`v . tanh(W h + U w + b)`."""

    def __init__(self, layer: TrainableLayer, features: int, units: int, width: int) -> None:
        self._key, self._bias = layer.add_kernel("key_kernel", (features, width)), layer.add_bias("key_bias", (width,))
        self._query = layer.add_kernel("query_kernel", (units, width))
        self._energy = layer.add_kernel("energy_kernel", (width, 1))

    def start(self, frames: Tensor) -> Projections:
        bias, query, energy = (ops.cast(weight, frames.dtype) for weight in (self._bias, self._query, self._energy))
        return {"keys": project(frames, self._key) + bias, "query": query, "energy": energy}

    def energies(self, clip: Projections, hidden: Tensor, fuse: Callable[..., Any]) -> Tensor:
        return fuse(_additive_energies)(clip["keys"], project(hidden, clip["query"]), clip["energy"])


class Dot(Uniform):
    """`W h . U w`."""

    _power_of_width = 0.0

    def __init__(self, layer: TrainableLayer, features: int, units: int, width: int) -> None:
        self._key = layer.add_kernel("key_kernel", (features, width))
        self._query, self._scale = layer.add_kernel("query_kernel", (units, width)), width**self._power_of_width

    def start(self, frames: Tensor) -> Projections:
        return {"keys": project(frames, self._key) * self._scale, "query": ops.cast(self._query, frames.dtype)}

    def energies(self, clip: Projections, hidden: Tensor, fuse: Callable[..., Any]) -> Tensor:
        return ops.matmul(project(hidden, clip["query"]), ops.transpose(clip["keys"], (0, 2, 1)))


class ScaledDot(Dot):
    """`W h . U w / sqrt(width)`."""

    _power_of_width = -0.5


class ContextGate:
    """`sigmoid(g . h + b)`: how much of the context a cell reads."""

    def __init__(self, layer: TrainableLayer, units: int) -> None:
        self._kernel, self._bias = layer.add_kernel("gate_kernel", (units, 1)), layer.add_bias("gate_bias", (1,))

    def __call__(self, hidden: Tensor) -> Tensor:
        return ops.sigmoid(project(hidden, self._kernel) + ops.cast(self._bias, hidden.dtype))


ATTENTIONS: dict[str, type[Uniform]] = {"additive": Additive, "dot": Dot, "scaled_dot": ScaledDot, "uniform": Uniform}


def _additive_energies(keys: Tensor, queries: Tensor, kernel: Tensor) -> Tensor:
    return ops.squeeze(project(ops.tanh(keys[:, None] + queries[:, :, None]), kernel), -1)
