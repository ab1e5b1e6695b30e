"""GoogLeNet's convolutions, and their weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from abivirnet.backbones.downloads import Published, fetch
from abivirnet.backbones.googlenet.caffe import read_caffemodel
from abivirnet.base.files import PathLike
from abivirnet.base.messages import AbivirnetError


@dataclass(frozen=True)
class Variant:
    source: Published
    bgr_mean: tuple[float, float, float]


VARIANTS = {
    "imagenet": Variant(
        Published(
            "http://dl.caffe.berkeleyvision.org/bvlc_googlenet.caffemodel",
            checksum="sha1:405fc5acd08a3bb12de8ee5e23a96bec22f08204",
        ),
        (104, 117, 123),
    ),
    "places205": Variant(
        Published(
            "http://places.csail.mit.edu/model/googlenet_places205.tar.gz",
            member="googlelet_places205_train_iter_2400000.caffemodel",  # the publisher's spelling
        ),
        (105.417, 113.753, 116.047),
    ),
    "places365": Variant(
        Published("http://places2.csail.mit.edu/models_places365/googlenet_places365.caffemodel"),
        (104.051, 112.514, 116.676),
    ),
}

MINIPLACES = Path(__file__).with_name("miniplaces.safetensors")

# Filters of 1x1, 3x3_reduce, 3x3, 5x5_reduce, 5x5 and pool_proj (Szegedy et al., 2015, table 1).
INCEPTION = {
    "inception_3a": (64, 96, 128, 16, 32, 32),
    "inception_3b": (128, 128, 192, 32, 96, 64),
    "inception_4a": (192, 96, 208, 16, 48, 64),
    "inception_4b": (160, 112, 224, 24, 64, 64),
    "inception_4c": (128, 128, 256, 24, 64, 64),
    "inception_4d": (112, 144, 288, 32, 64, 64),
    "inception_4e": (256, 160, 320, 32, 128, 128),
    "inception_5a": (256, 160, 320, 32, 128, 128),
    "inception_5b": (384, 192, 384, 48, 128, 128),
}


def convolutions() -> Iterator[tuple[str, int, int, int]]:
    """Each convolution's Caffe name, kernel size, input channels and filters."""
    yield from (("conv1/7x7_s2", 7, 3, 64), ("conv2/3x3_reduce", 1, 64, 64), ("conv2/3x3", 3, 64, 192))
    channels = 192
    for block, (one, reduce_three, three, reduce_five, five, pooled) in INCEPTION.items():
        yield f"{block}/1x1", 1, channels, one
        yield f"{block}/3x3_reduce", 1, channels, reduce_three
        yield f"{block}/3x3", 3, reduce_three, three
        yield f"{block}/5x5_reduce", 1, channels, reduce_five
        yield f"{block}/5x5", 5, reduce_five, five
        yield f"{block}/pool_proj", 1, channels, pooled
        channels = one + three + five + pooled


def googlenet_file(weights: PathLike) -> Path:
    """The path as it is, or a variant's file from its publisher."""
    if isinstance(weights, str) and weights in VARIANTS:
        return fetch(VARIANTS[weights].source, check=read_googlenet_weights)
    return Path(weights)


def read_googlenet_weights(weights: PathLike) -> dict[str, np.ndarray]:
    """`<layer>/kernel` in Keras's layout and `<layer>/bias`, from a file or from a variant's publisher."""
    blobs = read_caffemodel(googlenet_file(weights))
    tensors = {}
    for name, size, channels, filters in convolutions():
        if [blob.size for blob in blobs.get(name, [])] != [filters * channels * size * size, filters]:
            raise AbivirnetError(f"{weights} does not hold GoogLeNet's layer {name}. Name a GoogLeNet .caffemodel.")
        tensors[f"{name}/kernel"] = blobs[name][0].reshape(filters, channels, size, size).transpose(2, 3, 1, 0)
        tensors[f"{name}/bias"] = blobs[name][1]
    return tensors


def read_fine_tuned_weights(file: Path) -> dict[str, np.ndarray]:
    """The same, from a file of `utils/train_scenes.py`."""
    fix = "Name a file from utils/train_scenes.py. For published Places weights, use the stream googlenet_scenes."
    try:
        stored = load_file(file)
    except (OSError, SafetensorError) as error:
        raise AbivirnetError(f"Cannot read the weights {file}: {error}. {fix}") from None
    tensors = {}
    for name, size, channels, filters in convolutions():
        for key, shape in ((f"{name}/kernel", (size, size, channels, filters)), (f"{name}/bias", (filters,))):
            if key not in stored or stored[key].shape != shape:
                raise AbivirnetError(f"{file} does not hold GoogLeNet's layer {name}. {fix}")
            tensors[key] = stored[key].astype("float32")
    return tensors
