"""Cross-validates a linear classifier on pooled motion descriptors, and the small motion network, on the same folds."""

import argparse
import math
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from abivirnet.backbones.motion.backbone import DESCRIPTORS
from abivirnet.base.runtime import choose_runtime
from abivirnet.data.corpora.actions import Actions, read_actions
from abivirnet.data.features.extraction import read_clip
from abivirnet.training.plan import MotionPlan
from abivirnet.video.clip import Clip

FOLDS = 5
PARTS = {"All": slice(0, 33), "HoG": slice(0, 8), "HoF": slice(8, 17), "MBH": slice(17, 33)}
RIDGES = np.logspace(-2, 2, 9)


def pooled(descriptors: np.ndarray) -> np.ndarray:
    """`(statistics, 33)`: in each of four bands of rows, the mean, and its spread over time and over place."""
    bands = descriptors.astype("float32").reshape(len(descriptors), 4, -1, 33)
    over_time = bands.std(axis=0).mean(axis=1)
    over_place = bands.mean(axis=0).std(axis=1)
    of_the_whole = bands.mean(axis=2).std(axis=0)
    return np.vstack([bands.mean(axis=(0, 2)), over_time, over_place, of_the_whole])


def ridge_classify(train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Ridge regression on one-hot labels. Its strength has the least leave-one-out error within `train`."""
    mean = train.mean(axis=0)
    scale = (train.std(axis=0) + 1e-6) * math.sqrt(train.shape[1])
    train = (train - mean) / scale
    test = (test - mean) / scale
    targets = np.eye(labels.max() + 1)[labels]
    gram = train @ train.T + 1  # the 1 is a bias
    inverses = [np.linalg.inv(gram + ridge * np.eye(len(gram))) for ridge in RIDGES]
    best = min(inverses, key=lambda inverse: np.square(inverse @ targets / np.diag(inverse)[:, None]).sum())
    return ((test @ train.T + 1) @ best @ targets).argmax(axis=1)


def folds(dataset: Actions) -> Iterator[Actions]:
    """Each clip is tested once. Of each class's other clips, one validates."""
    clips = sorted(clip for split in dataset.splits.values() for clip in split)
    classes = [[clip for clip in clips if clip[1] == label] for label in range(len(dataset.classes))]
    for fold in range(FOLDS):
        test = [clip for members in classes for clip in members[fold::FOLDS]]
        val = [members[(fold + 1) % FOLDS] for members in classes]
        train = [clip for clip in clips if clip not in test and clip not in val]
        yield Actions(dataset.name, dataset.classes, {"train": train, "val": val, "test": test})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the cache and the networks, which are used again")
    parser.add_argument("dataset", type=Path, help="a folder for each class, of five or more clips of different videos")
    arguments = parser.parse_args()
    dataset = read_actions(arguments.dataset)
    total = sum(map(len, dataset.splits.values()))

    @cache
    def read(path: Path) -> np.ndarray:
        return read_clip(DESCRIPTORS, Clip(path), arguments.folder / "cache/features")

    def report(name: str, right: int) -> None:
        low, high = binomtest(right, total).proportion_ci(method="wilson")
        print(f"| {name} | {right} of {total} | {right / total:.0%} ({low:.0%} to {high:.0%}) |", flush=True)

    statistics = cache(lambda path: pooled(read(path)))

    def arrays(clips: list[tuple[Path, int]], part: slice) -> tuple[np.ndarray, np.ndarray]:
        features = np.array([statistics(path)[:, part].ravel() for path, _ in clips])
        return features, np.array([label for _, label in clips])

    for name, part in PARTS.items():
        right = 0
        for fold in folds(dataset):
            features, labels = arrays(fold.splits["test"], part)
            right += int((ridge_classify(*arrays(fold.splits["train"], part), features) == labels).sum())
        report(f"Linear, {name}", right)

    runtime = choose_runtime()
    from abivirnet.training.motion import accuracies, fit_motion

    right_in = {"train": 0.0, "test": 0.0}
    for number, fold in enumerate(folds(dataset)):
        run = arguments.folder / f"runs/fold-{number}"
        fit_motion([fold], read, MotionPlan(size="small"), run, runtime.jit)
        shares = {split: accuracies(run, [fold], split, read)[fold.name] / 100 for split in right_in}
        print(f"Fold {number}: {shares['train']:.0%} right in train, {shares['test']:.0%} in test", flush=True)
        for split in right_in:
            right_in[split] += shares[split] * len(fold.splits["test"])
    report("The small network", round(right_in["test"]))
    print(f"On its own train clips, the network is right on {right_in['train'] / total:.0%}.")


if __name__ == "__main__":
    main()
