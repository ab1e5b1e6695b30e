"""Motion descriptors on disk: a compressed uint8 array for each clip, beside the feature store's other kinds."""

import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from abivirnet._files import atomic_write
from abivirnet.data.feature_store import FeatureStore
from abivirnet.video.clip import Clip


def clip_descriptors(clip: Clip, cache: Path | None) -> np.ndarray:
    """From the cache, if one is given, where they are put first if need be."""
    from abivirnet.backbones.descriptors import VERSION, read_descriptors

    if cache is None or not clip.path.exists():
        return read_descriptors(clip)
    path = FeatureStore(cache, "descriptors", version=VERSION).path(clip.path, clip.span or "").with_suffix(".npz")
    with suppress(FileNotFoundError, ValueError, EOFError, zipfile.BadZipFile, zlib.error), np.load(path) as stored:
        return stored["descriptors"]
    descriptors = read_descriptors(clip)
    with atomic_write(path) as scratch:
        np.savez_compressed(scratch, descriptors=descriptors)
    return descriptors
