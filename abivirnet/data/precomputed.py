"""Features that were made elsewhere: folders of one `.npy` per clip, and `.npz` files."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from abivirnet._errors import AbivirnetError
from abivirnet._progress import progress
from abivirnet.backbones.registry import RECIPES
from abivirnet.data.clip_ids import clip_id, list_files
from abivirnet.data.feature_store import FeatureStore, Stream, read_features, write_features


def index_precomputed(name: str, sources: Sequence[Path], cache: Path) -> dict[str, Path]:
    """Clip id to its `.npy` file. An `.npz` cannot be memory-mapped, so it is unpacked into the cache, once."""
    files: dict[str, Path] = {}
    for source in sources:
        if not source.exists():
            raise AbivirnetError(f"{source} does not exist. Check FEATURE_FILES, and DATA_ROOT_PATH.")
        found = _list(source) if source.is_dir() else _unpack(source, FeatureStore(cache, name))
        for clip, path in found:
            if files.setdefault(clip, path) != path:
                raise AbivirnetError(f"{source} has features for {clip}, which already has some. Keep one of them.")
    return files


def _list(folder: Path) -> Iterator[tuple[str, Path]]:
    return ((clip_id(path.stem), path) for path in list_files(folder, {".npy"}))


def _unpack(source: Path, store: FeatureStore) -> Iterator[tuple[str, Path]]:
    try:
        with zipfile.ZipFile(source) as archive:
            members = [member for member in archive.namelist() if member.endswith(".npy")]
            for member in progress(members, f"Unpacking {source.name}", "clip"):
                path = store.path(source, member)
                if not path.exists():
                    with archive.open(member) as file:
                        write_features(path, np.lib.format.read_array(file, allow_pickle=False))
                yield clip_id(member.removesuffix(".npy")), path
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError):
        raise AbivirnetError(
            f"{source} is not an .npz of plain arrays. Write it with numpy.savez(path, **{{clip_id: array}}), "
            "or name a folder of .npy files."
        ) from None


def check_precomputed(name: str, files: dict[str, Path]) -> Stream:
    """Checks that every clip has finite `(frames, width)` numbers of one width, and describes the stream."""
    width = RECIPES[name].width if name in RECIPES else None
    for clip, path in progress(files.items(), f"Checking {name}", "clip"):
        features, where = read_features(path), f"The {name} features of {clip} ({path})"
        if features.ndim != 2 or not features.size or features.dtype.kind not in "fiu":
            raise AbivirnetError(f"{where} are {features.dtype} {features.shape}. Save numbers as (frames, width).")
        width = width or features.shape[1]
        if features.shape[1] != width:
            raise AbivirnetError(f"{where} are {features.shape[1]} wide, not {width}. Check which network made them.")
        if not np.isfinite(features).all():
            raise AbivirnetError(f"{where} hold NaN or infinity. Extract them again.")
    return Stream(name, width or 0)
