"""Trains a captioner on a dataset."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import keras

from abivirnet.base.backend import trace_step_once
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.data import BatchShape, Dataset
from abivirnet.layers.recurrent import fuse_loops
from abivirnet.metrics.java import INSTALL_JAVA
from abivirnet.metrics.scorer import Scorer
from abivirnet.metrics.table import needs_java
from abivirnet.models import Captioner
from abivirnet.training.cluster import Cluster
from abivirnet.training.loop import Budget, TrainingLoop
from abivirnet.training.objective import Objective, Perplexity
from abivirnet.training.optimizers import learning_rate, make_optimizer, stepped_rate, update_densely
from abivirnet.training.plan import TrainingPlan
from abivirnet.video.sampling import evenly_spaced

_WEIGHTS_WORTH_FUSING = 5_000_000  # a smaller model is trained before the compilation has paid off
_MOST_TRAIN_CLIPS_SCORED = 100


def batch_shape(captioner: Captioner, dataset: Dataset, plan: TrainingPlan) -> BatchShape:
    """Takes no more captions of a clip than a typical clip has, and more clips instead."""
    counts = sorted(len(dataset.captions[clip]) for clip in dataset.main_clips)
    captions = min(plan.CAPTIONS_PER_CLIP, plan.BATCH_SIZE, counts[len(counts) // 2])
    clips = min(plan.BATCH_SIZE // captions, dataset.batches_per_epoch("train", BatchShape(1, captions)))
    return BatchShape(clips, captions, plan.BUCKET_BY_LENGTH, captioner.needs_fixed_shapes)


def _objective(captioner: Captioner, dataset: Dataset, plan: TrainingPlan, shape: BatchShape, shares: int) -> Objective:
    lengths = [len(caption) for captions in dataset.encoded("train").values() for caption in captions]
    captions = min(shape.clips * shape.captions, len(lengths))
    divisor = captions if plan.LOSS_PER == "caption" else captions * sum(lengths) / len(lengths)
    penalty = plan.ATTENTION_PENALTY
    if plan.ATTENTION_PENALTY_PER == "frame":
        penalty *= captions / dataset.num_frames
    recurrent_l2 = plan.L2_PENALTY if plan.RECURRENT_L2_PENALTY is None else plan.RECURRENT_L2_PENALTY
    return Objective(captioner, plan.LABEL_SMOOTHING, divisor, penalty, plan.L2_PENALTY / shares, recurrent_l2 / shares)


def compile_objective(
    captioner: Captioner,
    dataset: Dataset,
    plan: TrainingPlan,
    shape: BatchShape,
    updates: int,
    cluster: Cluster | None = None,
) -> Objective:
    """In a cluster, the devices' losses add up to that of the whole batch."""
    is_shared = cluster is not None
    objective = _objective(captioner, dataset, plan, shape, cluster.strategy.num_replicas_in_sync if cluster else 1)
    if plan.LR_DECAY:
        schedule = stepped_rate(plan.LR, plan.LR_GAMMA, plan.LR_DECAY * dataset.batches_per_epoch("train", shape))
    else:
        schedule = learning_rate(plan.LR_SCHEDULE, plan.LR, plan.WARMUP_UPDATES, updates)
    # A callback can set a plain rate. On several devices it would reach only the chief's copy, so it may not.
    is_plain = plan.LR_SCHEDULE == "constant" and not (plan.WARMUP_UPDATES or plan.LR_DECAY or is_shared)
    rate = plan.LR if is_plain else schedule
    optimizer = make_optimizer(plan.OPTIMIZER, rate, plan.WEIGHT_DECAY, plan.CLIP_NORM, plan.EPSILON)
    optimizer.build(objective.trainable_weights)
    fuse = not captioner.needs_fixed_shapes and captioner.network.count_params() > _WEIGHTS_WORTH_FUSING
    update_densely(optimizer, objective.trainable_weights, fuse)
    if fuse:
        fuse_loops(captioner.network)
    # Keras refuses XLA on several devices, so `fit_distributed` compiles for itself.
    objective.compile(optimizer, jit_compile=captioner.needs_fixed_shapes and not is_shared)
    return objective


def training_batches(dataset: Dataset, plan: TrainingPlan, shape: BatchShape, skip: int = 0) -> Any:
    # Keras reads ahead, so there is one epoch to spare.
    arguments = "train", shape, plan.SEED, plan.MAX_EPOCH + 1, skip
    if keras.backend.backend() == "tensorflow":
        return dataset.tf_dataset(*arguments)
    return ((batch,) for batch in dataset.batches(*arguments))


class CaptionLoop(TrainingLoop):
    """Validates by captioning the validation split."""

    remedy = "Lower LR, or set CLIP_NORM."

    def __init__(
        self,
        objective: Objective,
        captioner: Captioner,
        dataset: Dataset,
        plan: TrainingPlan,
        budget: Budget,
        folder: Path,
        callbacks: Sequence[Any],
    ) -> None:
        super().__init__(objective, captioner.network, budget, folder, callbacks)
        self._captioner = captioner
        self._dataset = dataset
        self._samples_shown = plan.SAMPLES_SHOWN
        metrics = plan.STOP_METRIC, *plan.EXTRA_METRICS
        self._scorer = Scorer(dataset.references("val"), needs_java(metrics), metrics)
        self._perplexity = Perplexity(captioner)

    def score(self) -> tuple[dict[str, float], list[str]]:
        perplexity = self._perplexity(self._dataset, "val")
        self.check_finite(perplexity)
        beam_search = replace(self._captioner.description.search, sampling="max_likelihood")  # consensus is slow
        captions = self._dataset.caption(self._captioner, "val", beam_search)
        scores = self._scorer(captions) | {"perplexity": perplexity}
        if self.budget.stop_metric not in scores:
            raise AbivirnetError(f"STOP_METRIC {self.budget.stop_metric} needs a working Java. {INSTALL_JAVA}.")
        shown = list(captions)[: self._samples_shown]
        return scores, [f"{clip}: {captions[clip]}  [reference: {self._dataset.captions[clip][0]}]" for clip in shown]

    def score_on_train(self) -> dict[str, float]:
        """The loss has dropout, smoothing and penalties in it, so it cannot be set beside validation's. This can."""
        clips = self._dataset.main_clips
        count = min(len(self._dataset.splits["val"]), _MOST_TRAIN_CLIPS_SCORED)
        sample = [clips[place] for place in evenly_spaced(len(clips), count)]
        return {"train_perplexity": self._perplexity(self._dataset, "train", sample)}

    def save(self, folder: Path) -> None:
        self._captioner.save(folder)


def fit(
    captioner: Captioner,
    dataset: Dataset,
    plan: TrainingPlan,
    folder: Path,
    cluster: Cluster | None = None,
    callbacks: Sequence[Any] = (),
) -> None:
    """Trains, from the folder's checkpoint if it has one, and leaves the best model in `folder/model`.

    In a cluster, only the chief reads or writes the folder.
    """
    shape = batch_shape(captioner, dataset, plan)
    per_epoch = dataset.batches_per_epoch("train", shape)
    updates = min(plan.MAX_EPOCH * per_epoch, plan.MAX_UPDATES or plan.MAX_EPOCH * per_epoch)
    interval = min(plan.EVAL_EACH * (per_epoch if plan.EVAL_EACH_EPOCHS else 1), updates)
    log.info(
        f"Training {captioner.network.count_params():,} weights for up to {updates:,} updates "
        f"({updates / per_epoch:.1f} epochs) of {shape.clips} clips x {shape.captions} captions"
        + (f", shared among {cluster.strategy.num_replicas_in_sync} device(s)." if cluster else ".")
    )

    def fit_together(cluster: Cluster, loop: TrainingLoop | None) -> None:
        from abivirnet.training.distributed import fit_distributed

        with cluster.strategy.scope():
            twin = Captioner(captioner.description, captioner.frequencies, captioner.dtype, captioner.jit)
            mirrored = compile_objective(twin, dataset, plan, shape, updates, cluster)
        batches = partial(dataset.batches, "train", shape, plan.SEED, plan.MAX_EPOCH + 1)
        fit_distributed(cluster, mirrored, batches, loop, captioner.jit)

    if cluster and not cluster.is_chief:
        return fit_together(cluster, None)
    objective = compile_objective(captioner, dataset, plan, shape, updates, cluster)
    budget = Budget(updates, interval, plan.PATIENCE, plan.STOP_METRIC)
    with CaptionLoop(objective, captioner, dataset, plan, budget, folder, callbacks) as loop:
        if plan.INIT_MODEL and not loop.state.history:  # so that fine-tuning never ends worse than it began
            loop.on_epoch_end(0, {"loss": math.nan})
        if cluster:
            fit_together(cluster, loop)
        elif loop.updates_left:
            batches = training_batches(dataset, plan, shape, skip=loop.state.update)
            trace_step_once(objective, batches)
            objective.fit(
                batches,
                epochs=math.ceil(loop.updates_left / interval),
                steps_per_epoch=interval,
                callbacks=[loop],
                shuffle=False,
                verbose=0,
            )
        log.info(f"{loop.kept}.")
