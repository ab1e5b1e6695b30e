"""Keras callbacks in a run: one that lowers the learning rate, one that logs, and one of our own that stops."""

from typing import Any

import keras

import abivirnet


class GoodEnough(keras.callbacks.Callback):
    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.model.stop_training = logs["val_perplexity"] < 2


callbacks = [
    keras.callbacks.LearningRateScheduler(lambda epoch: 0.01 * 0.8**epoch),  # needs LR_SCHEDULE="constant"
    keras.callbacks.CSVLogger("epochs.csv"),
    GoodEnough(),
]
settings = abivirnet.load_settings(STORE_PATH="runs/callbacks", LR_SCHEDULE="constant", EVAL_EACH=1)
print(abivirnet.train(settings, callbacks=callbacks))
