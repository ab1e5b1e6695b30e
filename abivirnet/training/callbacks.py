"""Shows a user's Keras callbacks the run as `fit` would: the network as their model, an epoch for each validation."""

import math
from collections.abc import Mapping, Sequence

import keras


def callback_list(
    callbacks: Sequence[keras.callbacks.Callback], network: keras.Model, trainer: keras.Model, epochs: int, steps: int
) -> keras.callbacks.CallbackList:
    if wrong := [callback for callback in callbacks if not isinstance(callback, keras.callbacks.Callback)]:
        raise TypeError(f"`callbacks` must be instances of keras.callbacks.Callback. Received: {wrong[0]!r}")
    network.stop_training = False
    if callbacks:
        network.optimizer = trainer.optimizer
    return keras.callbacks.CallbackList(list(callbacks), model=network, epochs=epochs, steps=steps, verbose=0)


def epoch_logs(loss: float, scores: Mapping[str, float]) -> dict[str, float]:
    validation = {f"val_{name}": value for name, value in scores.items()}
    return {"loss": loss, "val_loss": math.log(scores["perplexity"]), **validation}
