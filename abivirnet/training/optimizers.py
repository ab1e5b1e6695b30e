"""The optimizer and its learning-rate schedule."""

import math
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import keras
from keras import ops

from abivirnet._backend import dense, fused
from abivirnet._ops import Tensor

_OPTIMIZERS: dict[str, Any] = {
    "adadelta": partial(keras.optimizers.Adadelta, rho=0.95, epsilon=1e-6),  # Zeiler's values
    "adam": keras.optimizers.Adam,
    "adamw": keras.optimizers.Adam,  # Keras decouples weight decay in every optimizer
    "rmsprop": keras.optimizers.RMSprop,
    "sgd": partial(keras.optimizers.SGD, momentum=0.9),
}


@dataclass
class Schedule(keras.optimizers.schedules.LearningRateSchedule):
    """Rises to `peak` over `warmup` updates, while a `kind` of decay takes it to zero over all `updates`."""

    kind: str
    peak: float
    warmup: int
    updates: int

    def __call__(self, step: Tensor) -> Tensor:
        step = ops.cast(step, "float32")
        done = ops.minimum(step / self.updates, 1.0)
        decay = {"constant": 1.0, "linear": 1 - done, "cosine": (1 + ops.cos(math.pi * done)) / 2}[self.kind]
        return self.peak * decay * ops.minimum((step + 1) / max(self.warmup, 1), 1.0)

    def get_config(self) -> dict[str, Any]:
        return asdict(self)


def make_optimizer(name: str, rate: Schedule | float, weight_decay: float, clip_norm: float) -> keras.Optimizer:
    optimizer = _OPTIMIZERS[name](rate, weight_decay=weight_decay or None, global_clipnorm=clip_norm or None)
    optimizer.exclude_from_weight_decay(var_names=["bias"])
    return optimizer


def update_densely(optimizer: keras.Optimizer, weights: list[keras.Variable], fuse: bool) -> None:
    """TensorFlow gives an embedding's gradient as a row for each use of a word, and Keras squares those unsummed.

    `fuse` compiles the update alone. Its shapes never change, and step by step it is a dozen passes over every weight.
    """

    def apply(gradients: list[Tensor]) -> None:
        optimizer.apply(gradients, weights)

    update = fused(apply) if fuse else apply
    optimizer.apply_gradients = lambda pairs: update([dense(gradient) for gradient, _ in pairs])
