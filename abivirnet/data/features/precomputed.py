"""Features that were made elsewhere: folders of one `.npy` per clip, and `.npz` or HDF5 files."""

import re
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from abivirnet.backbones.table import BACKBONES
from abivirnet.base.messages import AbivirnetError, progress
from abivirnet.data.clip_ids import clip_id, list_files
from abivirnet.data.corpora.original import is_feature_list, listed_features
from abivirnet.data.features.archives import unpack
from abivirnet.data.features.store import FORMAT_VERSION, FeatureStore, read_features
from abivirnet.data.features.streams import Stream


def index_precomputed(name: str, sources: Sequence[Path], cache: Path) -> dict[str, Path]:
    """Clip id to its `.npy` file."""
    files: dict[str, Path] = {}
    for source in sources:
        for clip, path in _arrays(source, FeatureStore(cache, name)):
            if files.setdefault(clip, path) != path:
                raise AbivirnetError(f"{source} has features for {clip}, which already has some. Keep one of them.")
    return files


def _arrays(source: Path, store: FeatureStore) -> Iterator[tuple[str, Path]]:
    """A `*` in the last part of a folder's path, or in a path inside an archive, stands for the id."""
    place = next(path for path in (source, *source.parents) if path.exists())
    inside = source.relative_to(place).as_posix().removesuffix(".npy")
    if place != source and (inside.count("*") != 1 or (place.is_dir() and "/" in inside)):
        raise AbivirnetError(f"{source} does not exist. Check FEATURE_FILES, and DATA_ROOT_PATH.")
    if is_feature_list(source):
        return listed_features(source, store)
    id_of = re.compile("(.+)" if place == source else re.escape(inside).replace(r"\*", "(.+)"), re.DOTALL).fullmatch
    if place.is_dir():
        found: Iterator[tuple[str, Path]] = ((path.stem, path) for path in list_files(place, {".npy"}))
    else:
        found = unpack(place, store, id_of)
    return ((clip_id(match[1]), path) for name, path in found if (match := id_of(name)))


def feature_faults(name: str, files: dict[str, Path]) -> Iterator[str]:
    """What is wrong with each clip that lacks finite `(frames, width)` numbers of the stream's width."""
    widths = {}
    for clip, path in progress(files.items(), f"Checking {name}", "clip"):
        try:
            features = read_features(path)
        except AbivirnetError as error:
            yield str(error)
            continue
        is_copy = path.parent.name.startswith(f"{name}-") and path.parent.parent.name == f"v{FORMAT_VERSION}"
        where = f"The {name} features of {clip} ({'in FEATURE_FILES' if is_copy else path})"
        if features.ndim != 2 or not features.size or features.dtype.kind not in "fiu":
            yield f"{where} are {features.dtype} {features.shape}. Save numbers as (frames, width)."
        elif not np.isfinite(features).all():
            yield f"{where} hold NaN or infinity. Make them again."
        else:
            widths[where] = features.shape[1]
    expected = (name in BACKBONES and BACKBONES[name].width) or statistics.mode(widths.values() or [0])
    for where, width in widths.items():
        if width != expected:
            yield f"{where} are {width} wide, not {expected}. Check their network, and that frames come first."


def check_precomputed(name: str, files: dict[str, Path]) -> Stream:
    if fault := next(feature_faults(name, files), None):
        raise AbivirnetError(f"{fault} `abivirnet check` lists all such clips.")
    return Stream(name, read_features(next(iter(files.values()))).shape[1] if files else 0)
