"""Shows a user's Keras callbacks the run as `fit` would: the network as their model, an epoch for each validation."""

import math
from collections.abc import Mapping, Sequence

import keras

from abivirnet.base.messages import AbivirnetError

_SET_THE_RATE = keras.callbacks.ReduceLROnPlateau, keras.callbacks.LearningRateScheduler


def callback_list(
    callbacks: Sequence[keras.callbacks.Callback], network: keras.Model, trainer: keras.Model, epochs: int, steps: int
) -> keras.callbacks.CallbackList:
    callbacks = keras.tree.flatten(callbacks)
    for callback in callbacks:
        if not isinstance(callback, keras.callbacks.Callback):
            raise TypeError(f"`callbacks` must be instances of keras.callbacks.Callback. Received: {callback!r}")
        # Keras would fail only when the rate is first changed, which may be hours in.
        if isinstance(callback, _SET_THE_RATE) and not isinstance(trainer.optimizer.learning_rate, keras.Variable):
            raise AbivirnetError(
                f'{type(callback).__name__} needs LR_SCHEDULE="constant", WARMUP_UPDATES=0 and DISTRIBUTE=None.'
            )
    network.stop_training = False
    if callbacks:
        network.optimizer = trainer.optimizer
    return keras.callbacks.CallbackList(callbacks, model=network, epochs=epochs, steps=steps, verbose=0)


def epoch_logs(loss: float, scores: Mapping[str, float]) -> dict[str, float]:
    validation = {f"val_{name}": value for name, value in scores.items()}
    return {"loss": loss, "val_loss": math.log(scores["perplexity"]), **validation}
