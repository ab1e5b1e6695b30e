"""The optimizer and its learning-rate schedule."""

from functools import partial
from typing import Any

import keras
from keras.optimizers.schedules import LearningRateSchedule

from abivirnet.base.backend import dense, fused
from abivirnet.base.ops import Tensor

_OPTIMIZERS: dict[str, Any] = {
    "adadelta": partial(keras.optimizers.Adadelta, rho=0.95, epsilon=1e-6),  # Zeiler's values
    "adamw": keras.optimizers.Adam,  # Keras decouples weight decay in every optimizer
    "rmsprop": keras.optimizers.RMSprop,
    "sgd": partial(keras.optimizers.SGD, momentum=0.9),
}


def learning_rate(kind: str, peak: float, warmup: int, updates: int) -> LearningRateSchedule:
    """Rises to `peak` over `warmup` updates. It then stays there or, for the kind `cosine`, falls to zero."""
    return keras.optimizers.schedules.CosineDecay(
        initial_learning_rate=peak / max(warmup, 1),
        warmup_target=peak,
        warmup_steps=warmup,
        decay_steps=max(updates - warmup, 1),
        alpha=0.0 if kind == "cosine" else 1.0,
    )


def stepped_rate(first: float, factor: float, updates_a_step: int) -> LearningRateSchedule:
    return keras.optimizers.schedules.ExponentialDecay(first, updates_a_step, factor, staircase=True)


def make_optimizer(
    name: str, rate: LearningRateSchedule | float, weight_decay: float, clip_norm: float, epsilon: float | None = None
) -> keras.Optimizer:
    chosen = {"epsilon": epsilon} if epsilon and name != "sgd" else {}
    optimizer = _OPTIMIZERS[name](rate, weight_decay=weight_decay or None, global_clipnorm=clip_norm or None, **chosen)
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
