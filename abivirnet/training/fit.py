"""Keras's `fit` over a dataset's batches."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras

from abivirnet._progress import log
from abivirnet.data import BatchShape, Dataset
from abivirnet.models import Captioner
from abivirnet.training.objective import Objective
from abivirnet.training.optimizers import Schedule, fuse_updates, make_optimizer
from abivirnet.training.self_critical import fit_self_critical
from abivirnet.training.validation import EarlyStopping, Validation


@dataclass(frozen=True, kw_only=True)
class TrainingPlan:
    """Each field is the setting of the same name in `docs/settings.md`."""

    objective: str
    batch_size: int
    captions_per_clip: int
    bucket_by_length: bool
    optimizer: str
    lr: float
    lr_schedule: str
    warmup_updates: int
    weight_decay: float
    clip_norm: float
    label_smoothing: float
    max_epoch: int
    max_updates: int | None
    eval_each: int
    eval_each_epochs: bool
    stop_metric: str
    patience: int
    average_last: int
    samples_shown: int
    seed: int


def batch_shape(captioner: Captioner, dataset: Dataset, plan: TrainingPlan) -> BatchShape:
    """Takes no more captions of a clip than a typical clip has, and more clips instead."""
    if plan.objective == "self_critical":  # its captions are drawn, however few references there are
        draws = plan.captions_per_clip
        return BatchShape(max(plan.batch_size // draws, 1), draws, fixed=captioner.needs_fixed_shapes)
    counts = sorted(map(len, dataset.references("train").values()))
    captions = min(plan.captions_per_clip, plan.batch_size, counts[len(counts) // 2])
    return BatchShape(plan.batch_size // captions, captions, plan.bucket_by_length, captioner.needs_fixed_shapes)


def compile_objective(
    captioner: Captioner, dataset: Dataset, plan: TrainingPlan, shape: BatchShape, updates: int
) -> Objective:
    lengths = [len(caption) for captions in dataset.encoded("train").values() for caption in captions]
    words_per_batch = min(shape.clips * shape.captions, len(lengths)) * sum(lengths) / len(lengths)
    objective = Objective(captioner, plan.label_smoothing, words_per_batch)
    schedule = Schedule(plan.lr_schedule, plan.lr, plan.warmup_updates, updates)
    optimizer = make_optimizer(plan.optimizer, schedule, plan.weight_decay, plan.clip_norm)
    if not captioner.needs_fixed_shapes:
        fuse_updates(optimizer, objective.trainable_weights)
    objective.compile(optimizer, jit_compile=captioner.needs_fixed_shapes)
    return objective


def training_batches(dataset: Dataset, plan: TrainingPlan, shape: BatchShape) -> Any:
    # Keras reads ahead, so there is one epoch to spare.
    arguments = "train", shape, plan.seed, plan.max_epoch + 1
    if keras.backend.backend() == "tensorflow":
        return dataset.tf_dataset(*arguments)
    return ((batch,) for batch in dataset.batches(*arguments))


def fit(captioner: Captioner, dataset: Dataset, plan: TrainingPlan, folder: Path) -> None:
    """Trains, and leaves the best model in `folder/model` with the logs beside it."""
    shape = batch_shape(captioner, dataset, plan)
    per_epoch = dataset.batches_per_epoch("train", shape)
    if plan.objective == "self_critical":
        per_epoch = -(-len(dataset.splits["train"]) // shape.clips)
    updates = min(plan.max_epoch * per_epoch, plan.max_updates or plan.max_epoch * per_epoch)
    interval = min(plan.eval_each * (per_epoch if plan.eval_each_epochs else 1), updates)
    log.info(
        f"Training {captioner.network.count_params():,} weights for up to {updates:,} updates "
        f"({updates / per_epoch:.1f} epochs) of {shape.clips} clips x {shape.captions} captions."
    )
    objective = compile_objective(captioner, dataset, plan, shape, updates)
    stopping = EarlyStopping(plan.stop_metric, plan.patience)
    validation = Validation(captioner, dataset, stopping, folder, updates, plan.samples_shown, plan.average_last)
    with closing(validation):
        if plan.objective == "self_critical":
            fit_self_critical(objective, captioner, dataset, shape, plan.seed, validation, interval)
            return
        objective.fit(
            training_batches(dataset, plan, shape),
            epochs=-(-updates // interval),
            steps_per_epoch=interval,
            callbacks=[validation],
            shuffle=False,
            verbose=0,
        )
