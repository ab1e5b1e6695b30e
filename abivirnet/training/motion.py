"""Multitask training of the motion network: one trunk, and a softmax head for each action dataset."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, pairwise
from pathlib import Path
from typing import Any

import keras
import numpy as np

from abivirnet.backbones.motion.crops import SHAPE, Fill, five_crops, mirrored, random_crop
from abivirnet.backbones.motion.folder import FORMAT_VERSION, SIZES, MotionDescription, read_motion_description
from abivirnet.backbones.motion.network import build_motion_network, load_motion_network, save_motion_network
from abivirnet.base.messages import log, progress
from abivirnet.data.corpora.actions import Actions
from abivirnet.training.loop import Budget, TrainingLoop
from abivirnet.training.optimizers import learning_rate
from abivirnet.training.plan import MotionPlan

Read = Callable[[Path], np.ndarray]  # a clip's descriptors

_CLIPS_FOR_MOMENTS = 64
_VARIANCE_FLOOR = 100.0  # keeps a value that the sample lacks from being blown up


def fit_motion(
    datasets: Sequence[Actions], read: Read, plan: MotionPlan, folder: Path, jit: bool, version: int = FORMAT_VERSION
) -> None:
    """Trains, from the folder's checkpoint if it has one, and leaves the network in `folder/model`."""
    keras.utils.set_random_seed(plan.seed)
    description = _describe(datasets, read, plan, version)
    network = build_motion_network(description, plan.dropout)
    schedule = learning_rate("cosine", plan.lr, min(100, plan.max_updates // 10), plan.max_updates)
    optimizer = keras.optimizers.SGD(schedule, momentum=0.8, global_clipnorm=5.0)
    optimizer.build(network.trainable_weights)
    network.compile(optimizer, ["sparse_categorical_crossentropy"] * len(datasets), jit_compile=jit)
    size = network.count_params()
    log.info(f"Training {size:,} weights for up to {plan.max_updates:,} updates of {plan.batch_size} clips.")

    class MotionLoop(TrainingLoop):
        remedy = "Lower --lr."

        def score(self) -> tuple[dict[str, float], list[str]]:
            results = _classify(network, description.fill, datasets, "val", read)
            shares = {f"{name} accuracy": right for name, (right, _) in results.items()}
            return {"perplexity": math.exp(np.mean([loss for _, loss in results.values()]))} | shares, []

        def save(self, folder: Path) -> None:
            save_motion_network(network, description, folder)

    budget = Budget(plan.max_updates, plan.eval_each, plan.patience, keeps_last=version > 1 and not plan.patience)
    with MotionLoop(network, network, budget, folder) as loop:
        loop.run(_updates(network, partial(draw_batch, datasets, read, plan, description), loop.state.update))


def accuracies(folder: Path, datasets: Sequence[Actions], split: str, read: Read) -> dict[str, float]:
    """The percentage of each dataset's split that the folder's network gets right."""
    results = _classify(load_motion_network(folder), read_motion_description(folder).fill, datasets, split, read)
    return {name: right for name, (right, _) in results.items()}


def _classify(
    network: keras.Model, fill: Fill, datasets: Sequence[Actions], split: str, read: Read
) -> dict[str, list[float]]:
    """Each dataset's percentage right and mean loss, from probabilities averaged over crops."""
    results = {}
    for head, dataset in enumerate(datasets):
        clips = []
        for path, label in progress(dataset.splits[split], f"Classifying {dataset.name}", "clip"):
            by_head = keras.tree.flatten(network.predict_on_batch(five_crops(read(path), fill)))
            probabilities = by_head[head].mean(axis=0)
            clips.append((100 * (probabilities.argmax() == label), -math.log(max(probabilities[label], 1e-12))))
        results[dataset.name] = np.mean(clips, axis=0).tolist()
    return results


def _describe(datasets: Sequence[Actions], read: Read, plan: MotionPlan, version: int) -> MotionDescription:
    paths = [path for dataset in datasets for path, _ in dataset.splits["train"]]
    sample = (read(path).reshape(-1, SHAPE[-1]) for path in paths[:: -(-len(paths) // _CLIPS_FOR_MOMENTS)])
    mean, square = np.mean([(one.mean(0), np.square(one, dtype="float64").mean(0)) for one in sample], axis=0)
    size = SIZES[plan.size]
    return MotionDescription(
        format_version=version,
        size=size.model_copy(update={"window": SHAPE[0]}) if version == 1 else size,
        mean=mean.tolist(),
        variance=(square - mean**2 + _VARIANCE_FLOOR).tolist(),
        classes={dataset.name: dataset.classes for dataset in datasets},
    )


def _updates(network: keras.Model, draw: Callable[[int], Any], first: int) -> Iterator[float]:
    """Makes an update each time it is asked, and yields its loss. A batch is drawn while the one before it trains."""
    with ThreadPoolExecutor(1) as pool:
        for ready, _ in pairwise(pool.submit(draw, update) for update in count(first)):
            network.reset_metrics()
            yield network.train_on_batch(*ready.result(), return_dict=True)["loss"]


def draw_batch(
    datasets: Sequence[Actions], read: Read, plan: MotionPlan, description: MotionDescription, update: int
) -> tuple[Any, Any, Any]:
    """Crops, labels and weights. The datasets take turns, and a clip counts only for its own dataset's head."""
    random = np.random.default_rng([plan.seed, update])
    heads = (update * plan.batch_size + np.arange(plan.batch_size)) % len(datasets)
    crops = []
    labels = np.empty(len(heads), "int32")
    for row, head in enumerate(heads.tolist()):
        clips = datasets[head].splits["train"]
        path, labels[row] = clips[random.integers(len(clips))]
        part = random_crop(read(path), description.fill, description.size.window, random)
        crops.append(mirrored(part) if plan.flip and random.random() < 0.5 else part)
    is_own = [heads == head for head in range(len(datasets))]
    targets = [np.where(own, labels, 0) for own in is_own]
    return np.array(crops, "float32"), targets, [own.astype("float32") for own in is_own]
