"""Multitask training of the motion network: one trunk, and a softmax head for each action dataset."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import keras
import numpy as np

from abivirnet._errors import Diverged
from abivirnet._progress import log, progress
from abivirnet.backbones.descriptors import SHAPE, VERSION, crop, mirrored
from abivirnet.backbones.motion import five_crops
from abivirnet.backbones.motion_description import CROP, SIZES, MotionDescription
from abivirnet.backbones.motion_network import build_motion_network, save_motion_network
from abivirnet.data.actions import Actions
from abivirnet.training.checkpoint import restore_checkpoint, save_checkpoint
from abivirnet.training.logs import History
from abivirnet.training.optimizers import Schedule
from abivirnet.training.plan import MotionPlan
from abivirnet.training.validation import record_scores

Read = Callable[[Path], np.ndarray]  # a clip's descriptors

_CLIPS_FOR_MOMENTS, _VARIANCE_FLOOR = 64, 100.0  # the floor keeps a value that the sample lacks from being blown up


def fit_motion(datasets: Sequence[Actions], read: Read, plan: MotionPlan, folder: Path, jit: bool) -> None:
    """Trains, from the folder's checkpoint if it has one, and leaves the best network in `folder/model`."""
    keras.utils.set_random_seed(plan.seed)
    description = _describe(datasets, read, plan)
    network = build_motion_network(description, plan.dropout)
    schedule = Schedule("cosine", plan.lr, min(100, plan.max_updates // 10), plan.max_updates)
    optimizer = keras.optimizers.SGD(schedule, momentum=0.8, global_clipnorm=5.0)
    optimizer.build(network.trainable_weights)
    network.compile(optimizer, ["sparse_categorical_crossentropy"] * len(datasets), jit_compile=jit)
    state, _ = restore_checkpoint(folder, network)
    size = network.count_params()
    log.info(f"Training {size:,} weights for up to {plan.max_updates:,} updates of {plan.batch_size} clips.")
    if state.update:
        log.info(f"Going on from the checkpoint at update {state.update:,}.")
    started, losses = time.perf_counter() - (state.history[-1]["seconds"] if state.history else 0), []
    updates = range(state.update, plan.max_updates)
    with closing(History(folder, state.history)) as history:
        for batch in progress(_batches(datasets, read, plan, updates), "Training", "update", len(updates)):
            if 0 < plan.patience <= state.waited:
                log.info("Stopping early: the validation loss no longer falls.")
                break
            network.reset_metrics()
            losses.append(network.train_on_batch(*batch, return_dict=True)["loss"])
            state.update += 1
            if not math.isfinite(losses[-1]):
                raise Diverged(f"The loss is not finite at update {state.update:,}. Lower --lr.")
            if state.update % plan.eval_each and state.update < plan.max_updates:
                continue
            results = [classify(network, head, one, "val", read) for head, one in enumerate(datasets)]
            scores = {"perplexity": math.exp(np.mean([loss for _, loss in results]))}
            scores |= {f"{one.name} accuracy": right for one, (right, _) in zip(datasets, results, strict=True)}
            if best := record_scores(state, "perplexity", scores):
                save_motion_network(network, description, folder / "model")
            history.add(
                state.update, {"seconds": time.perf_counter() - started, "loss": float(np.mean(losses))} | scores
            )
            summary = ", ".join(f"{name} {value:.2f}" for name, value in scores.items()) + " (best)" * best
            log.info(f"Update {state.update:,}: loss {np.mean(losses):.3f}; validation {summary}")
            losses.clear()
            save_checkpoint(folder, network, state, [])


def classify(network: keras.Model, head: int, dataset: Actions, split: str, read: Read) -> tuple[float, float]:
    """The percentage of a split's clips that are right, and their mean loss, from probabilities averaged over crops."""
    right, losses = [], []
    for path, label in progress(dataset.splits[split], f"Classifying {dataset.name}", "clip"):
        probabilities = keras.tree.flatten(network.predict_on_batch(five_crops(read(path)).astype("float32")))[
            head
        ].mean(axis=0)
        right.append(probabilities.argmax() == label)
        losses.append(-math.log(max(probabilities[label], 1e-12)))
    return 100 * float(np.mean(right)), float(np.mean(losses))


def _describe(datasets: Sequence[Actions], read: Read, plan: MotionPlan) -> MotionDescription:
    paths = [path for dataset in datasets for path, _ in dataset.splits["train"]]
    sample = (read(path).reshape(-1, SHAPE[-1]) for path in paths[:: -(-len(paths) // _CLIPS_FOR_MOMENTS)])
    mean, square = np.mean([(one.mean(0), np.square(one, dtype="float64").mean(0)) for one in sample], axis=0)
    return MotionDescription(
        descriptors=VERSION,
        size=SIZES[plan.size],
        mean=mean.tolist(),
        variance=(square - mean**2 + _VARIANCE_FLOOR).tolist(),
        classes={dataset.name: dataset.classes for dataset in datasets},
    )


def _batches(datasets: Sequence[Actions], read: Read, plan: MotionPlan, updates: range) -> Iterator[Any]:
    """Each is made while the one before it trains."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(draw_batch, datasets, read, plan, updates.start)
        for update in updates:
            ready, coming = coming, pool.submit(draw_batch, datasets, read, plan, update + 1)
            yield ready.result()


def draw_batch(datasets: Sequence[Actions], read: Read, plan: MotionPlan, update: int) -> tuple[Any, Any, Any]:
    """Crops, labels and weights. The datasets take turns, and a clip counts only for its own dataset's head."""
    random = np.random.default_rng([plan.seed, update])
    heads = (update * plan.batch_size + np.arange(plan.batch_size)) % len(datasets)
    crops, labels = np.empty((len(heads), SHAPE[0], CROP, CROP, SHAPE[-1]), "float32"), np.empty(len(heads), "int32")
    for row, head in enumerate(heads.tolist()):
        clips = datasets[head].splits["train"]
        path, labels[row] = clips[random.integers(len(clips))]
        top, left = random.integers(SHAPE[1] - CROP + 1, size=2)
        part = crop(read(path), top, left, CROP)
        crops[row] = mirrored(part) if plan.flip and random.random() < 0.5 else part
    is_own = [heads == head for head in range(len(datasets))]
    return crops, [labels * own for own in is_own], [own.astype("float32") for own in is_own]
