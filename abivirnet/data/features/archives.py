"""Files that hold many clips' arrays: `.npz` and HDF5. Neither is memory-mapped, so they are unpacked, once."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from abivirnet.base.messages import AbivirnetError, progress
from abivirnet.data.features.store import FeatureStore, is_whole, write_features

_MAX_CLIP_BYTES = 1 << 31
_HDF5_EXTENSIONS = (".h5", ".hdf5", ".hdf")


class _Member(NamedTuple):
    name: str
    size: int
    read: Callable[[], np.ndarray]


def unpack(source: Path, store: FeatureStore, is_wanted: Callable[[str], object]) -> Iterator[tuple[str, Path]]:
    """Each array's name, and its copy in the store."""
    with (_hdf5_members if source.suffix.lower() in _HDF5_EXTENSIONS else _npz_members)(source) as members:
        for member in progress(members, f"Unpacking {source.name}", "clip"):
            if not is_wanted(name := member.name.removesuffix(".npy")):
                continue
            if member.size > _MAX_CLIP_BYTES:
                raise AbivirnetError(f"{source}: {member.name} is over the limit of 2 GiB for one clip. Thin it out.")
            path = store.path(source, member.name)
            if not is_whole(path):
                write_features(path, member.read())
            yield name, path


@contextmanager
def _npz_members(source: Path) -> Iterator[list[_Member]]:
    def read(member: zipfile.ZipInfo) -> np.ndarray:
        with archive.open(member) as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    try:
        with zipfile.ZipFile(source) as archive:
            arrays = (member for member in archive.infolist() if member.filename.endswith(".npy"))
            yield [_Member(member.filename, member.file_size, partial(read, member)) for member in arrays]
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, MemoryError):
        raise AbivirnetError(
            f"{source} is not an .npz of plain arrays. Write it with numpy.savez(path, **{{clip_id: array}}), "
            "or name an .h5 file or a folder of .npy files."
        ) from None


@contextmanager
def _hdf5_members(source: Path) -> Iterator[list[_Member]]:
    """Arrays of numbers, by their paths. Beside `(frames, width)` ones, a group's others are times and counts."""
    import h5py

    found: list[tuple[str, int, int]] = []

    def visit(name: str, item: object) -> None:
        if isinstance(item, h5py.Dataset) and item.dtype.kind in "fiu" and item.ndim:
            found.append((name, item.nbytes, item.ndim))

    try:
        with h5py.File(source, "r") as file:
            file.visititems(visit)
            has_frames = {name.rpartition("/")[0] for name, _, rank in found if rank > 1} - {""}
            kept = [(name, size) for name, size, rank in found if rank > 1 or name.rpartition("/")[0] not in has_frames]
            yield [_Member(name, size, partial(lambda name: file[name][()], name)) for name, size in kept]
    except (OSError, RuntimeError, KeyError) as error:
        if getattr(error, "filename", None):  # of a copy that could not be written
            raise
        raise AbivirnetError(f"{source} is not a whole HDF5 file. Copy or write it again.") from None
