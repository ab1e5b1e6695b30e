"""Keras's `fit` over a dataset's batches."""

import math
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import keras

from abivirnet._progress import log
from abivirnet.data import BatchShape, Dataset
from abivirnet.layers._scan import fuse_loops
from abivirnet.models import Captioner
from abivirnet.training.objective import Objective
from abivirnet.training.optimizers import Schedule, make_optimizer, update_densely
from abivirnet.training.plan import TrainingPlan
from abivirnet.training.self_critical import fit_self_critical
from abivirnet.training.team import Team
from abivirnet.training.validation import Validation

_WEIGHTS_WORTH_FUSING = 5_000_000  # a smaller model is trained before the compilation has paid off


def batch_shape(captioner: Captioner, dataset: Dataset, plan: TrainingPlan) -> BatchShape:
    """Takes no more captions of a clip than a typical clip has, and more clips instead."""
    if plan.objective == "self_critical":  # its captions are drawn, however few references there are
        draws = plan.captions_per_clip
        return BatchShape(max(plan.batch_size // draws, 1), draws, fixed=captioner.needs_fixed_shapes)
    counts = sorted(map(len, dataset.references("train").values()))
    captions = min(plan.captions_per_clip, plan.batch_size, counts[len(counts) // 2])
    clips = min(plan.batch_size // captions, sum(-(-count // captions) for count in counts))
    return BatchShape(clips, captions, plan.bucket_by_length, captioner.needs_fixed_shapes)


def compile_objective(
    captioner: Captioner, dataset: Dataset, plan: TrainingPlan, shape: BatchShape, updates: int
) -> Objective:
    lengths = [len(caption) for captions in dataset.encoded("train").values() for caption in captions]
    words_per_batch = min(shape.clips * shape.captions, len(lengths)) * sum(lengths) / len(lengths)
    objective = Objective(captioner, plan.label_smoothing, words_per_batch, plan.attention_penalty)
    schedule = Schedule(plan.lr_schedule, plan.lr, plan.warmup_updates, updates)
    optimizer = make_optimizer(plan.optimizer, schedule, plan.weight_decay, plan.clip_norm)
    optimizer.build(objective.trainable_weights)
    fuse = not captioner.needs_fixed_shapes and captioner.network.count_params() > _WEIGHTS_WORTH_FUSING
    update_densely(optimizer, objective.trainable_weights, fuse)
    if fuse:
        fuse_loops(captioner.network)
    objective.compile(optimizer, jit_compile=captioner.needs_fixed_shapes)
    return objective


def training_batches(dataset: Dataset, plan: TrainingPlan, shape: BatchShape, skip: int = 0) -> Any:
    # Keras reads ahead, so there is one epoch to spare.
    arguments = "train", shape, plan.seed, plan.max_epoch + 1, skip
    if keras.backend.backend() == "tensorflow":
        return dataset.tf_dataset(*arguments)
    return ((batch,) for batch in dataset.batches(*arguments))


def fit(captioner: Captioner, dataset: Dataset, plan: TrainingPlan, folder: Path, team: Team | None = None) -> None:
    """Trains, from the folder's checkpoint if it has one, and leaves the best model in `folder/model`.

    In a team, only the chief reads or writes the folder.
    """
    shape = batch_shape(captioner, dataset, plan)
    per_epoch = dataset.batches_per_epoch("train", shape)
    if plan.objective == "self_critical":
        per_epoch = -(-len(dataset.splits["train"]) // shape.clips)
    updates = min(plan.max_epoch * per_epoch, plan.max_updates or plan.max_epoch * per_epoch)
    interval = min(plan.eval_each * (per_epoch if plan.eval_each_epochs else 1), updates)
    log.info(
        f"Training {captioner.network.count_params():,} weights for up to {updates:,} updates "
        f"({updates / per_epoch:.1f} epochs) of {shape.clips} clips x {shape.captions} captions"
        + (f", shared among {team.strategy.num_replicas_in_sync} device(s)." if team else ".")
    )

    def fit_together(team: Team, validation: Validation | None) -> None:
        from abivirnet.training.distributed import fit_distributed

        with team.strategy.scope():
            twin = Captioner(captioner.description, captioner.frequencies, captioner.dtype, captioner.jit)
            mirrored = compile_objective(twin, dataset, plan, shape, updates)
        batches = partial(dataset.batches, "train", shape, plan.seed, plan.max_epoch + 1)
        fit_distributed(team, mirrored, batches, interval, validation)

    if team and not team.is_chief:
        return fit_together(team, None)
    objective = compile_objective(captioner, dataset, plan, shape, updates)
    with closing(Validation(objective, captioner, dataset, plan, folder, updates)) as validation:
        if plan.init_model and not validation.state.history:  # so that fine-tuning never ends worse than it began
            validation.on_epoch_end(0, {"loss": math.nan})
        if team:
            fit_together(team, validation)
        elif plan.objective == "self_critical":
            fit_self_critical(validation, captioner, dataset, shape, plan.seed, interval)
        elif validation.updates_left:
            objective.fit(
                training_batches(dataset, plan, shape, skip=validation.state.update),
                epochs=-(-validation.updates_left // interval),
                steps_per_epoch=interval,
                callbacks=[validation],
                shuffle=False,
                verbose=0,
            )
        log.info(f"{validation.kept}.")
