"""Features on disk: a `.npy` file per clip and stream, written whole and read through a memory map."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError

import numpy as np

from abivirnet._errors import AbivirnetError
from abivirnet._files import atomic_write
from abivirnet.video.pictures import pictures_in
from abivirnet.video.sampling import evenly_spaced

FORMAT_VERSION = 1

# Raise this whenever the same file would give a backbone other input: other frames, another resize or mean.
# It is part of every cached feature's key, and models record it, so that they can be given the old way.
PREPROCESSING_VERSION = 1


@dataclass(frozen=True)
class Stream:
    """One part of a frame's features.

    Attributes:
        name: A backbone's name, or any other for features that only exist as files.
        width: Values per frame.
        fingerprint: A hash of the backbone's weights. None for precomputed features.
        weights: Where the weights were, if the user named a path.
    """

    name: str
    width: int
    fingerprint: str | None = None
    weights: str | None = None
    preprocessing: int = PREPROCESSING_VERSION

    def check_weights(self, fingerprint: str | None) -> None:
        """Refuses features from other weights than those that made this stream, where both are known."""
        if self.fingerprint and fingerprint and fingerprint != self.fingerprint:
            raise AbivirnetError(
                f"The model was trained on other {self.name} weights ({self.weights or 'the published ones'}). "
                "Give those in BACKBONE_WEIGHTS (--weights for `abivirnet caption`)."
            )


class FeatureStore:
    """One kind of features, under `<root>/v1/<name>-<hash of identity>/<hash of source>.npy`.

    `identity` holds all else that the features depend on, so a change of weights or sampling starts a new folder.
    There is no index: a file that exists is whole, which makes extraction resumable and safe to run twice at once.
    """

    def __init__(self, root: Path, name: str, **identity: object) -> None:
        self.folder = root / f"v{FORMAT_VERSION}" / f"{name}-{_digest(sorted(identity.items()))[:12]}"

    def path(self, source: Path, part: object = "") -> Path:
        """Where the features of `source`, as it now is, belong. `part` is an archive's member or a span."""
        return self.path_of([*source_key(source), part])

    def path_of(self, key: object) -> Path:
        return self.folder / f"{_digest(key)[:32]}.npy"


def source_key(source: Path) -> list[object]:
    """What changes whenever a file, or a picture in a folder of frames, does."""
    if source.is_dir():
        return [source_key(picture) for picture in pictures_in(source)]
    status = source.stat()
    return [str(source.resolve()), status.st_size, status.st_mtime_ns]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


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


def stack_streams(streams: Sequence[np.ndarray], count: int) -> np.ndarray:
    """Up to `count` evenly spaced frames of each stream, side by side. A shorter stream repeats its frames."""
    count = min(count, max(map(len, streams)))

    def fitted(stream: np.ndarray) -> np.ndarray:
        if len(stream) < count:
            return stream[np.arange(count) * len(stream) // count]
        return stream if len(stream) == count else stream[evenly_spaced(len(stream), count)]

    return np.hstack([fitted(stream) for stream in streams])


class StoredFeatures(Mapping[str, np.ndarray]):
    """Clip id to its stacked `(frames, width)` features, read from disk at each access."""

    def __init__(self, files: Mapping[str, Sequence[Path]], num_frames: int) -> None:
        self._files, self._num_frames = files, num_frames

    def __getitem__(self, clip: str) -> np.ndarray:
        return stack_streams([read_features(path) for path in self._files[clip]], self._num_frames)

    def __contains__(self, clip: object) -> bool:
        return clip in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)
