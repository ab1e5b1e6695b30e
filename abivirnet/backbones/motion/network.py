"""Yao's 3-D ConvNet over motion descriptors, in the functional API."""

from pathlib import Path

import keras
from keras import layers

from abivirnet.backbones.motion.crops import CROP
from abivirnet.backbones.motion.folder import (
    DESCRIPTION_FILE,
    NETWORK_FILE,
    MotionDescription,
    network_folder,
    read_motion_description,
)
from abivirnet.base.files import PathLike, atomic_write, reading, write_json


def build_motion_network(description: MotionDescription, dropout: float = 0.0) -> keras.Model:
    """Maps uint8 crops `(n, steps, 15, 15, 33)` to a list of class probabilities, one for each dataset.

    Convolutions are padded in rows and columns only, so 120 steps become 116, 58, 56, 28, 26 and space runs 15, 8, 4.
    """
    size = description.size
    crops = keras.Input((None, CROP, CROP, 33), dtype="float32", name="crops")
    x = layers.Normalization(mean=list(description.mean), variance=list(description.variance))(crops)
    kernels = (5, size.first_kernel), (3, 3), (3, 3)
    for block, (filters, (steps, side)) in enumerate(zip(size.filters, kernels, strict=True), 1):
        if block > 1:
            x = layers.MaxPooling3D(2, padding="same")(x)
        if side > 1:
            x = layers.ZeroPadding3D((0, side // 2, side // 2))(x)
        convolution = layers.Conv3D(
            filters, (steps, side, side), activation="relu", kernel_initializer="he_normal", name=f"map_{block}"
        )
        x = convolution(x)
    x = layers.GlobalMaxPooling3D()(x) if description.format_version == 1 else _means_by_row(x)
    summary = layers.Dense(size.dense, "relu", name="summary")(x)
    x = layers.Dropout(dropout)(summary)
    heads = [
        layers.Dense(len(classes), "softmax", kernel_initializer="zeros", name=f"head_{number}")(x)
        for number, classes in enumerate(description.classes.values())
    ]
    return keras.Model(crops, heads, name="motion")


def _means_by_row(last_map: keras.KerasTensor) -> keras.KerasTensor:
    """A maximum over the whole map is much the same in every clip, and passes its gradient to one place only."""
    means = layers.Flatten()(keras.ops.mean(last_map, axis=(1, 3)))
    # Clips differ little beside what they share, so the dense layer learns only once that is taken away.
    return layers.BatchNormalization(momentum=0.9, center=False, scale=False)(means)


def save_motion_network(network: keras.Model, description: MotionDescription, folder: Path) -> None:
    with atomic_write(folder / NETWORK_FILE) as scratch:
        keras.Model(network.input, network.outputs, name="motion").save(scratch)  # without the optimizer
    write_json(folder / DESCRIPTION_FILE, description.model_dump(mode="json"))


def load_motion_network(weights: PathLike) -> keras.Model:
    network = build_motion_network(read_motion_description(weights))
    with reading(path := network_folder(weights) / NETWORK_FILE):
        network.load_weights(path)
    return network
