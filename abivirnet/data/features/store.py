"""Features on disk: a `.npy` file per clip and stream, written whole and read through a memory map."""

import io
from pathlib import Path
from tokenize import TokenError

import numpy as np

from abivirnet.base.files import atomic_write, digest
from abivirnet.base.messages import AbivirnetError
from abivirnet.data.features.identity import content_key
from abivirnet.video.clip import Clip
from abivirnet.video.source_key import source_key

FORMAT_VERSION = 1

# Raise this whenever every file would give a backbone other input: other frames, another resize or mean.
# It is part of every cached feature's key, and models record it, so that they can be given the old way.
PREPROCESSING_VERSION = 1


class FeatureStore:
    """One kind of features, under `<root>/v1/<name>-<hash of identity>/<hash of source>.npy`.

    `identity` holds all else that the features depend on, so a change of weights or sampling starts a new folder.
    There is no index: each file is whole or absent, which makes extraction resumable and safe to run twice at once.
    """

    def __init__(self, root: Path, name: str, **identity: object) -> None:
        self.folder = root / f"v{FORMAT_VERSION}" / f"{name}-{digest(sorted(identity.items()))[:12]}"

    def path(self, source: Path, part: str) -> Path:
        """Where a member of the archive `source`, as it now is, belongs."""
        return self.path_of([*source_key(source), part])

    def path_of(self, key: object) -> Path:
        return self.folder / file_name(key)


def file_name(key: object) -> str:
    return f"{digest(key)[:32]}.npy"


def clip_file_name(clip: Clip, root: Path) -> str:
    """By its content. `root` is the store's."""
    return file_name([content_key(clip.path, root.parent), clip.span or ""])


def write_features(path: Path, features: np.ndarray) -> None:
    content = io.BytesIO()  # given a file, NumPy does not report that its last bytes could not be written
    np.save(content, features, allow_pickle=False)
    with atomic_write(path) as scratch:
        scratch.write_bytes(content.getbuffer())


def is_whole(path: Path) -> bool:
    """One that is not is made again."""
    try:
        return path.exists() and read_features(path) is not None
    except AbivirnetError:
        return False


def read_features(path: Path) -> np.ndarray:
    """A `(frames, width)` memory map. A single vector is one frame."""
    try:
        return np.atleast_2d(np.lib.format.open_memmap(path, "r"))
    except FileNotFoundError:
        raise AbivirnetError(f"{path} does not exist. Check the folder.") from None
    except (OSError, ValueError, EOFError, SyntaxError, TokenError):
        raise AbivirnetError(f"{path} is not a whole .npy array of numbers. Delete it, or write it again.") from None
