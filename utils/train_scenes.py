"""Fine-tunes the ImageNet GoogLeNet on MiniPlaces, for the stream `googlenet_miniplaces`, and prints its accuracy.

Only the last three inception blocks learn. What the rest makes of each picture is computed once, and kept in the work
folder, which needs 8 GB. If the script is stopped, it goes on from there. Nothing is chosen on the validation pictures.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from safetensors.numpy import save_file

from abivirnet.backbones.googlenet.backbone import GoogLeNetMiniPlaces
from abivirnet.backbones.googlenet.weights import MINIPLACES, convolutions, read_googlenet_weights
from abivirnet.base.files import atomic_write
from abivirnet.base.messages import progress
from abivirnet.base.runtime import start_keras
from abivirnet.cli.console import print_results

LAST_FROZEN_BLOCK = "inception_4d"
BATCH_SIZE = 64
PICTURES_PER_FILE = 1000
PEAK_RATE = 3e-4
TERMS = (
    "The BVLC GoogLeNet (unrestricted use), fine-tuned on MiniPlaces (from Zhou et al.'s Places2). "
    "For non-commercial research and education only. These are not the published Places weights."
)


def read_list(data: Path, split: str) -> tuple[list[Path], np.ndarray]:
    rows = [line.split() for line in (data / f"{split}.txt").read_text().splitlines()]
    return [data / "images" / name for name, _ in rows], np.array([int(label) for _, label in rows])


def frozen_outputs(frozen: Any, pictures: list[Path], folder: Path) -> list[np.ndarray]:
    """One array for each picture, read from the disk when it is used."""
    preprocessing = GoogLeNetMiniPlaces.preprocessing
    outputs: list[np.ndarray] = []
    with progress(None, f"Reading {folder.name}", "picture", len(pictures)) as bar:
        for first in range(0, len(pictures), PICTURES_PER_FILE):
            some = pictures[first : first + PICTURES_PER_FILE]
            file = folder / f"{first}.npy"
            if not file.exists():
                frames = np.stack([preprocessing.resize(np.asarray(Image.open(one).convert("RGB"))) for one in some])
                found = frozen.predict(preprocessing.scale(frames), batch_size=20, verbose=0)
                with atomic_write(file) as scratch, scratch.open("wb") as opened:
                    np.save(opened, found.astype("float16"))
            outputs.extend(np.load(file, mmap_mode="r"))
            bar.update(len(some))
    return outputs


def batches(inputs: list[np.ndarray], labels: np.ndarray, shuffled: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    random = np.random.default_rng(0)
    while True:
        order = random.permutation(len(inputs)) if shuffled else np.arange(len(inputs))
        for rows in np.array_split(order, steps(labels)):
            yield np.stack([inputs[row] for row in rows]).astype("float32"), labels[rows]


def steps(labels: np.ndarray) -> int:
    return -(-len(labels) // BATCH_SIZE)


def train(data: Path, imagenet: str, work: Path, output: Path, epochs: int) -> Iterator[str]:
    start_keras()
    import keras

    from abivirnet.backbones.googlenet.network import build_googlenet

    keras.utils.set_random_seed(0)
    network = build_googlenet(read_googlenet_weights(imagenet), "float32", GoogLeNetMiniPlaces.preprocessing.size)
    middle = network.get_layer(LAST_FROZEN_BLOCK).output
    frozen = keras.Model(network.input, middle)
    train_pictures, train_labels = read_list(data, "train")
    val_pictures, val_labels = read_list(data, "val")
    train_inputs = frozen_outputs(frozen, train_pictures, work / "train")
    val_inputs = frozen_outputs(frozen, val_pictures, work / "val")

    head = keras.layers.Dense(int(train_labels.max()) + 1, kernel_initializer="zeros")
    classifier = keras.Model(middle, head(keras.layers.Dropout(0.4)(network.output)))
    updates = epochs * steps(train_labels)
    warmup = updates // 20 + 1
    rate = keras.optimizers.schedules.CosineDecay(0.0, updates, warmup_target=PEAK_RATE, warmup_steps=warmup)
    classifier.compile(
        keras.optimizers.AdamW(rate, weight_decay=0.05),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        metrics=["accuracy", keras.metrics.SparseTopKCategoricalAccuracy(5)],
    )
    classifier.fit(
        batches(train_inputs, train_labels, shuffled=True),
        steps_per_epoch=steps(train_labels),
        epochs=epochs,
        shuffle=False,
        callbacks=[keras.callbacks.BackupAndRestore(work / "backup")],
        verbose=2,
    )

    classifier.set_weights([weight.astype("float16") for weight in classifier.get_weights()])  # as they are saved
    layers = {name: network.get_layer(name.replace("/", "_")) for name, *_ in convolutions()} | {"classifier": head}
    tensors = {
        f"{name}/{part}": np.ascontiguousarray(weight, "float16")
        for name, layer in layers.items()
        for part, weight in zip(("kernel", "bias"), layer.get_weights(), strict=True)
    }
    with atomic_write(output) as scratch:
        save_file(tensors, scratch, metadata={"terms": TERMS})
    _, top_1, top_5 = classifier.evaluate(batches(val_inputs, val_labels, False), steps=steps(val_labels), verbose=0)
    yield f"On {len(val_labels):,} validation pictures: top-1 {top_1:.1%}, top-5 {top_5:.1%}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with train.txt, val.txt and images/")
    parser.add_argument("--imagenet", default="imagenet", help="a .caffemodel file, instead of the download")
    parser.add_argument("--work", type=Path, default=Path("cache/miniplaces"))
    parser.add_argument("--output", type=Path, default=MINIPLACES)
    parser.add_argument("--epochs", type=int, default=2)
    parsed = parser.parse_args()
    sys.exit(print_results(lambda: train(parsed.data, parsed.imagenet, parsed.work, parsed.output, parsed.epochs)))
