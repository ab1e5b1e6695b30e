"""Features that were made elsewhere: folders of one `.npy` per clip, and `.npz` files."""

import statistics
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from abivirnet._messages import AbivirnetError, progress
from abivirnet.backbones.table import BACKBONES
from abivirnet.data.clip_ids import clip_id, list_files
from abivirnet.data.corpora.original import is_feature_list, listed_features
from abivirnet.data.features.store import FeatureStore, read_features, write_features
from abivirnet.data.features.streams import Stream

_MAX_CLIP_BYTES = 1 << 31


def index_precomputed(name: str, sources: Sequence[Path], cache: Path) -> dict[str, Path]:
    """Clip id to its `.npy` file. An `.npz` cannot be memory-mapped, so it is unpacked into the cache, once."""
    files: dict[str, Path] = {}
    for source in sources:
        if not source.exists():
            raise AbivirnetError(f"{source} does not exist. Check FEATURE_FILES, and DATA_ROOT_PATH.")
        store = FeatureStore(cache, name)
        if is_feature_list(source):
            found = listed_features(source, store)
        else:
            found = _list(source) if source.is_dir() else _unpack(source, store)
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
                if archive.getinfo(member).file_size > _MAX_CLIP_BYTES:
                    raise AbivirnetError(f"{source}: {member} is over the limit of 2 GiB for one clip. Thin it out.")
                if not path.exists():
                    with archive.open(member) as file:
                        write_features(path, np.lib.format.read_array(file, allow_pickle=False))
                yield clip_id(member.removesuffix(".npy")), path
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, MemoryError):
        raise AbivirnetError(
            f"{source} is not an .npz of plain arrays. Write it with numpy.savez(path, **{{clip_id: array}}), "
            "or name a folder of .npy files."
        ) from None


def feature_faults(name: str, files: dict[str, Path]) -> Iterator[str]:
    """What is wrong with each clip that lacks finite `(frames, width)` numbers of the stream's width."""
    widths = {}
    for clip, path in progress(files.items(), f"Checking {name}", "clip"):
        try:
            features = read_features(path)
        except AbivirnetError as error:
            yield str(error)
            continue
        where = f"The {name} features of {clip} ({path})"
        if features.ndim != 2 or not features.size or features.dtype.kind not in "fiu":
            yield f"{where} are {features.dtype} {features.shape}. Save numbers as (frames, width)."
        elif not np.isfinite(features).all():
            yield f"{where} hold NaN or infinity. Extract them again."
        else:
            widths[where] = features.shape[1]
    expected = (name in BACKBONES and BACKBONES[name].width) or statistics.mode(widths.values() or [0])
    for where, width in widths.items():
        if width != expected:
            yield f"{where} are {width} wide, not {expected}. Check which network made them."


def check_precomputed(name: str, files: dict[str, Path]) -> Stream:
    if fault := next(feature_faults(name, files), None):
        raise AbivirnetError(f"{fault} `abivirnet check` lists all such clips.")
    return Stream(name, read_features(next(iter(files.values()))).shape[1] if files else 0)
