"""The one training loop: it validates, keeps the best model and a checkpoint, and stops when there is no more gain."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np

from abivirnet.base.messages import Diverged, log, progress
from abivirnet.metrics.table import METRICS
from abivirnet.training.board import Board
from abivirnet.training.callbacks import callback_list, epoch_logs
from abivirnet.training.checkpoint import Progress, restore_checkpoint, save_checkpoint
from abivirnet.training.history import write_history


@dataclass(frozen=True)
class Budget:
    """Training ends after `updates`, or after `patience` validations with no gain in `stop_metric`."""

    updates: int
    interval: int  # updates between validations
    patience: int
    stop_metric: str = "perplexity"
    keeps_last: bool = False  # whatever it scores


def record_scores(state: Progress, metric: str, scores: dict[str, float]) -> bool:
    """Returns whether these are the best so far."""
    rank = METRICS[metric].rank(scores)
    if state.best is not None and rank <= state.best:
        state.waited += 1
        return False
    state.best = rank
    state.best_update = state.update
    state.waited = 0
    return True


class TrainingLoop(keras.callbacks.Callback, ABC):
    """Either Keras's `fit` drives it, with an epoch for each validation interval, or its own `run` does.

    Making one restores `trainer`, the compiled model that holds `network`, from the folder's checkpoint.
    """

    remedy: str  # for a loss that is not finite

    def __init__(
        self, trainer: keras.Model, network: keras.Model, budget: Budget, folder: Path, callbacks: Sequence[Any] = ()
    ) -> None:
        super().__init__()
        self.set_model(trainer)
        self.budget = budget
        self._network = network
        self._folder = folder
        epochs = math.ceil(budget.updates / budget.interval)
        self._callbacks = callback_list(callbacks, network, trainer, epochs, budget.interval)
        self._logs: dict[str, float] = {}
        self.state = restore_checkpoint(folder, trainer)
        if self.state.update:
            log.info(f"Going on from the checkpoint at update {self.state.update:,}.")
        self._board = Board(folder / "tensorboard")
        self._bar = progress(None, "Training", "update", budget.updates - self.state.update)
        self._started = time.perf_counter() - (self.state.history[-1]["seconds"] if self.state.history else 0)

    @abstractmethod
    def score(self) -> tuple[dict[str, float], list[str]]:
        """The validation scores, among them `perplexity`, and any samples to print."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Writes the model as it is now."""

    def score_on_train(self) -> dict[str, float]:
        """More columns for the history."""
        return {}

    def run(self, losses: Iterator[float]) -> None:
        """Trains to the end. Asking `losses` for its next one makes an update."""
        while self.updates_left:
            self.on_epoch_begin(0)
            interval = []
            for batch in range(min(self.budget.interval, self.updates_left)):
                self.on_train_batch_begin(batch)
                interval.append(next(losses))
                self.on_train_batch_end(batch, {"loss": np.mean(interval)})
            self.on_epoch_end(0, {"loss": np.mean(interval)})

    @property
    def updates_left(self) -> int:
        is_stopped = self._network.stop_training or 0 < self.budget.patience <= self.state.waited
        return 0 if is_stopped else self.budget.updates - self.state.update

    @property
    def kept(self) -> str:
        if self.state.best is None:
            return "No model was saved"
        if not self.state.best_update:
            return f"No update beat the starting model on validation, so {self._folder / 'model'} holds that one"
        which = "last" if self.budget.keeps_last else "best"
        return f"The {which} model, from update {self.state.best_update:,}, is in {self._folder / 'model'}"

    def __enter__(self) -> Self:
        self._callbacks.on_train_begin()
        return self

    def __exit__(self, error: type | None, *_: object) -> None:
        self._bar.close()
        self._board.close()
        if not error:
            self._callbacks.on_train_end(self._logs)

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._callbacks.on_epoch_begin(self.state.update // self.budget.interval)

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self._callbacks.on_train_batch_begin(batch)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.state.update += 1
        self.check_finite(float(logs["loss"]))
        self._bar.set_postfix_str(f"loss {float(logs['loss']):.3f}", refresh=False)
        self._bar.update()
        if self._callbacks.callbacks:
            _ = self.model  # on JAX, reading it brings the weights up to date
            self._callbacks.on_train_batch_end(batch, {"loss": float(logs["loss"])})
        if not self.updates_left:
            self.model.stop_training = True

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        trainer = self.model
        self._validate(float(logs["loss"]), float(trainer.optimizer.learning_rate))
        if self.state.update:
            self._callbacks.on_epoch_end((self.state.update - 1) // self.budget.interval, self._logs)
        # Last, so that a run killed before this point repeats the interval and writes the same things again.
        save_checkpoint(self._folder, trainer, self.state)
        if not self.updates_left and self.state.update < self.budget.updates:
            reason = (
                "a callback asked" if self._network.stop_training else f"{self.budget.stop_metric} no longer improves"
            )
            log.info(f"Stopping early: {reason}.")
        trainer.stop_training = not self.updates_left

    def _validate(self, loss: float, rate: float) -> None:
        metric = self.budget.stop_metric
        scores, samples = self.score()
        self._logs = epoch_logs(loss, scores)
        shown = [name for name in scores if name in (metric, "perplexity", "Bleu_4", "CIDEr") or name not in METRICS]
        summary = ", ".join(f"{name} {scores[name]:.2f}" for name in shown)
        is_best = record_scores(self.state, metric, scores)
        if is_best and not self.budget.keeps_last:
            summary += f" (best {metric})"
        if is_best or self.budget.keeps_last:
            self.state.best_update = self.state.update
            self.save(self._folder / "model")
        scores = scores | self.score_on_train()
        self._record({"seconds": time.perf_counter() - self._started, "lr": rate, "loss": loss} | scores)
        where = f"Update {self.state.update:,}: loss {loss:.3f};" if self.state.update else "The starting model:"
        log.info("\n  ".join([f"{where} validation {summary}", *samples]))

    def _record(self, values: dict[str, float]) -> None:
        rounded = {name: float(f"{value:.6g}") for name, value in values.items()}
        self.state.history.append({"update": self.state.update} | rounded)
        write_history(self._folder, self.state.history, self.state.best_update)
        self._board.add(self.state.update, values)

    def check_finite(self, value: float) -> None:
        if not math.isfinite(value):
            raise Diverged(f"The loss is not finite at update {self.state.update:,}. {self.kept}. {self.remedy}")
