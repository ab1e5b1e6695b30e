"""Scores the model as it trains, keeps the best one and a checkpoint, and stops when it no longer gains."""

import math
import time
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import Any

import keras
import numpy as np

from abivirnet._errors import AbivirnetError, Diverged
from abivirnet._progress import log, progress
from abivirnet.data import Dataset
from abivirnet.metrics.java import INSTALL_JAVA
from abivirnet.metrics.scorer import Scorer
from abivirnet.models import Captioner
from abivirnet.training.checkpoint import Progress, restore_checkpoint, save_checkpoint
from abivirnet.training.logs import History
from abivirnet.training.objective import Perplexity
from abivirnet.training.plan import TrainingPlan


def record_scores(state: Progress, metric: str, scores: dict[str, float]) -> bool:
    """Returns whether these are the best so far. Perplexity breaks ties, as when BLEU-4 is still zero or perfect."""
    rank = [round(-scores[metric] if metric == "perplexity" else scores[metric], 6), -scores["perplexity"]]
    if state.best is not None and rank <= state.best:
        state.waited += 1
        return False
    state.best, state.best_update, state.waited = rank, state.update, 0
    return True


class Validation(keras.callbacks.Callback):
    """Validates at the end of each Keras epoch, which is one validation interval, and stops after `updates`.

    Making one restores `objective` from the folder's checkpoint, if it has one.
    """

    def __init__(
        self,
        objective: keras.Model,
        captioner: Captioner,
        dataset: Dataset,
        plan: TrainingPlan,
        folder: Path,
        updates: int,
    ) -> None:
        super().__init__()
        self.set_model(objective)
        self._captioner, self._dataset, self._plan = captioner, dataset, plan
        self._folder, self._updates = folder, updates
        self.state, recent = restore_checkpoint(folder, objective)
        self._recent = deque(recent, maxlen=plan.average_last)
        if self.state.update:
            log.info(f"Going on from the checkpoint at update {self.state.update:,}.")
        self._scorer = Scorer(dataset.references("val"), use_java=plan.stop_metric == "METEOR")
        self._perplexity = Perplexity(captioner)
        # Consensus would take several times as long.
        self._search = replace(captioner.description.search, sampling="max_likelihood")
        self._history = History(folder, self.state.history)
        self._bar = progress(None, "Training", "update", updates - self.state.update)
        self._started = time.perf_counter() - (self.state.history[-1]["seconds"] if self.state.history else 0)

    @property
    def is_done(self) -> bool:
        return self.state.update >= self._updates or 0 < self._plan.patience <= self.state.waited

    @property
    def updates_left(self) -> int:
        return 0 if self.is_done else self._updates - self.state.update

    @property
    def kept(self) -> str:
        if self.state.best is None:
            return "No model was saved"
        if not self.state.best_update:
            return f"No update beat the starting model on validation, so {self._folder / 'model'} holds that one"
        return f"The best model, from update {self.state.best_update:,}, is in {self._folder / 'model'}"

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.state.update += 1
        self._check_finite(float(logs["loss"]))
        self._bar.set_postfix_str(f"loss {float(logs['loss']):.3f}", refresh=False)
        self._bar.update()
        if self.is_done:
            self.model.stop_training = True

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        trainer, network = self.model, self._captioner.network  # on JAX, reading `model` brings the weights up to date
        if self._plan.average_last > 1:
            self._recent.append(network.get_weights())
            network.set_weights([np.mean(versions, axis=0) for versions in zip(*self._recent, strict=True)])
        self._validate(float(logs["loss"]), float(trainer.optimizer.learning_rate))
        if self._recent:
            network.set_weights(self._recent[-1])
        # Last, so that a run killed before this point repeats the interval and writes the same things again.
        save_checkpoint(self._folder, trainer, self.state, self._recent)
        if self.is_done and self.state.update < self._updates:
            log.info(f"Stopping early: {self._plan.stop_metric} no longer improves.")
        trainer.stop_training = self.is_done

    def _validate(self, loss: float, rate: float) -> None:
        metric, perplexity = self._plan.stop_metric, self._perplexity(self._dataset, "val")
        self._check_finite(perplexity)
        captions = self._dataset.caption(self._captioner, "val", self._search)
        scores = self._scorer(captions) | {"perplexity": perplexity}
        if metric not in scores:
            raise AbivirnetError(f"STOP_METRIC {metric} needs a working Java. {INSTALL_JAVA}.")
        if best := record_scores(self.state, metric, scores):
            self._captioner.save(self._folder / "model")
        self._history.add(
            self.state.update, {"seconds": time.perf_counter() - self._started, "lr": rate, "loss": loss} | scores
        )

        names = dict.fromkeys(("perplexity", "Bleu_4", "CIDEr", metric))
        summary = ", ".join(f"{name} {scores[name]:.2f}" for name in names) + f" (best {metric})" * best
        where = f"Update {self.state.update:,}: loss {loss:.3f};" if self.state.update else "The starting model:"
        log.info(f"{where} validation {summary}")
        for clip in list(captions)[: self._plan.samples_shown]:
            log.info(f"  {clip}: {captions[clip]}  [reference: {self._dataset.captions[clip][0]}]")

    def close(self) -> None:
        self._bar.close()
        self._history.close()

    def _check_finite(self, value: float) -> None:
        if not math.isfinite(value):
            raise Diverged(
                f"The loss is not finite at update {self.state.update:,}. {self.kept}. Lower LR, or set CLIP_NORM."
            )
