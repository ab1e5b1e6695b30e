"""Scores the model as it trains, keeps the best one, and stops when it no longer gains."""

import math
import time
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import Any

import keras
import numpy as np

from abivirnet._errors import AbivirnetError
from abivirnet._progress import log, progress
from abivirnet.data import Dataset
from abivirnet.metrics.java import INSTALL_JAVA
from abivirnet.metrics.scorer import Scorer
from abivirnet.models import Captioner
from abivirnet.training.logs import History
from abivirnet.training.objective import Perplexity


class EarlyStopping:
    """Tracks the best value of a metric. A `patience` of 0 never stops."""

    def __init__(self, metric: str, patience: int) -> None:
        self.metric, self._patience = metric, patience
        self._sign = -1 if metric == "perplexity" else 1
        self._best: tuple[float, float] | None = None
        self._waited = 0

    def is_best(self, scores: dict[str, float]) -> bool:
        """Perplexity breaks ties, as when BLEU-4 is still zero or already perfect."""
        rank = round(self._sign * scores[self.metric], 6), -scores["perplexity"]
        improved = self._best is None or rank > self._best
        self._best, self._waited = (rank, 0) if improved else (self._best, self._waited + 1)
        return improved

    @property
    def should_stop(self) -> bool:
        return 0 < self._patience <= self._waited


class Validation(keras.callbacks.Callback):
    """Validates at the end of each Keras epoch, which is one validation interval, and stops after `updates`."""

    def __init__(
        self,
        captioner: Captioner,
        dataset: Dataset,
        stopping: EarlyStopping,
        folder: Path,
        updates: int,
        samples: int,
        average_last: int,
    ) -> None:
        super().__init__()
        self._captioner, self._dataset, self._stopping = captioner, dataset, stopping
        self._folder, self._updates, self._samples = folder, updates, samples
        self._scorer = Scorer(dataset.references("val"), use_java=stopping.metric == "METEOR")
        self._perplexity = Perplexity(captioner)
        self._history, self._bar = History(folder), progress(None, "Training", "update", updates)
        self._update, self._started = 0, time.perf_counter()
        self._recent: deque[list[np.ndarray]] = deque(maxlen=average_last)
        # Consensus would take several times as long.
        self._search = replace(captioner.description.search, sampling="max_likelihood")
        self._kept = "No model was saved"

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._update += 1
        self._check_finite(float(logs["loss"]))
        self._bar.set_postfix_str(f"loss {float(logs['loss']):.3f}", refresh=False)
        self._bar.update()
        if self._update == self._updates:
            self.model.stop_training = True

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        trainer, network = self.model, self._captioner.network  # on JAX, reading `model` brings the weights up to date
        if self._recent.maxlen == 1:
            self._validate(trainer, logs)
            return
        self._recent.append(network.get_weights())
        network.set_weights([np.mean(versions, axis=0) for versions in zip(*self._recent, strict=True)])
        self._validate(trainer, logs)
        network.set_weights(self._recent[-1])

    def _validate(self, trainer: keras.Model, logs: Any) -> None:
        perplexity = self._perplexity(self._dataset, "val")
        self._check_finite(perplexity)
        captions = self._dataset.caption(self._captioner, "val", self._search)
        scores = self._scorer(captions) | {"perplexity": perplexity}
        if self._stopping.metric not in scores:
            raise AbivirnetError(f"STOP_METRIC {self._stopping.metric} needs a working Java. {INSTALL_JAVA}.")
        if best := self._stopping.is_best(scores):
            self._captioner.save(self._folder / "model")
            self._kept = f"The best model, from update {self._update:,}, is in {self._folder / 'model'}"
        row = {"seconds": time.perf_counter() - self._started, "lr": float(trainer.optimizer.learning_rate)}
        self._history.add(self._update, row | {"loss": float(logs["loss"])} | scores)

        names = dict.fromkeys(("perplexity", "Bleu_4", "CIDEr", self._stopping.metric))
        summary = ", ".join(f"{name} {scores[name]:.2f}" for name in names) + " (best)" * best
        log.info(f"Update {self._update:,}: loss {float(logs['loss']):.3f}; validation {summary}")
        for clip in list(captions)[: self._samples]:
            log.info(f"  {clip}: {captions[clip]}  [reference: {self._dataset.captions[clip][0]}]")
        if self._stopping.should_stop:
            log.info(f"Stopping early: {self._stopping.metric} no longer improves.")
            trainer.stop_training = True

    def on_train_end(self, logs: Any = None) -> None:
        log.info(f"{self._kept}.")

    def close(self) -> None:
        self._bar.close()
        self._history.close()

    def _check_finite(self, value: float) -> None:
        if not math.isfinite(value):
            raise AbivirnetError(
                f"The loss is not finite at update {self._update:,}. {self._kept}. Lower LR, or set CLIP_NORM."
            )
