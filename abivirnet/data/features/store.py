"""Features on disk: a `.npy` file per clip and stream, written whole and read through a memory map."""

from pathlib import Path
from tokenize import TokenError

import numpy as np

from abivirnet._files import atomic_write, digest, file_key
from abivirnet._messages import AbivirnetError
from abivirnet.video.pictures import pictures_in

FORMAT_VERSION = 1

# Raise this whenever the same file would give a backbone other input: other frames, another resize or mean.
# It is part of every cached feature's key, and models record it, so that they can be given the old way.
PREPROCESSING_VERSION = 1


class FeatureStore:
    """One kind of features, under `<root>/v1/<name>-<hash of identity>/<hash of source>.npy`.

    `identity` holds all else that the features depend on, so a change of weights or sampling starts a new folder.
    There is no index: a file that exists is whole, which makes extraction resumable and safe to run twice at once.
    """

    def __init__(self, root: Path, name: str, **identity: object) -> None:
        self.folder = root / f"v{FORMAT_VERSION}" / f"{name}-{digest(sorted(identity.items()))[:12]}"

    def path(self, source: Path, part: object = "") -> Path:
        """Where the features of `source`, as it now is, belong. `part` is an archive's member or a span."""
        return self.path_of([*source_key(source), part])

    def path_of(self, key: object) -> Path:
        return self.folder / file_name(key)


def file_name(key: object) -> str:
    return f"{digest(key)[:32]}.npy"


def source_key(source: Path) -> list[object]:
    """What changes whenever a file, or a picture in a folder of frames, does."""
    if source.is_dir():
        return [source_key(picture) for picture in pictures_in(source)]
    return file_key(source)


def write_features(path: Path, features: np.ndarray) -> None:
    with atomic_write(path) as scratch:
        np.save(scratch, features, allow_pickle=False)


def read_features(path: Path) -> np.ndarray:
    """A `(frames, width)` memory map. A single vector is one frame."""
    try:
        return np.atleast_2d(np.lib.format.open_memmap(path, "r"))
    except FileNotFoundError:
        raise AbivirnetError(f"{path} does not exist. Check the folder.") from None
    except (OSError, ValueError, EOFError, SyntaxError, TokenError):
        raise AbivirnetError(f"{path} is not a whole .npy array of numbers. Delete it, or write it again.") from None
