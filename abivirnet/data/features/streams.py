"""A frame's features are streams side by side, each from one backbone or one set of files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from abivirnet.base.messages import AbivirnetError
from abivirnet.data.features.store import PREPROCESSING_VERSION, read_features
from abivirnet.video.sampling import evenly_spaced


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


def stack_streams(streams: Sequence[np.ndarray], count: int) -> np.ndarray:
    """Up to `count` evenly spaced frames of each stream, side by side. A shorter stream repeats its frames."""
    count = min(count, max(map(len, streams)))

    def fitted(stream: np.ndarray) -> np.ndarray:
        if len(stream) < count:
            return stream[np.arange(count) * len(stream) // count]
        return stream if len(stream) == count else stream[evenly_spaced(len(stream), count)]

    return np.hstack([fitted(stream) for stream in streams])


class JoinedFeatures(Mapping[str, np.ndarray]):
    """Several mappings as one. None is read until a clip is asked for."""

    def __init__(self, *parts: Mapping[str, np.ndarray]) -> None:
        self._part_of = {clip: part for part in parts for clip in part}

    def __getitem__(self, clip: str) -> np.ndarray:
        return self._part_of[clip][clip]

    def __contains__(self, clip: object) -> bool:
        return clip in self._part_of

    def __iter__(self) -> Iterator[str]:
        return iter(self._part_of)

    def __len__(self) -> int:
        return len(self._part_of)


class StoredFeatures(Mapping[str, np.ndarray]):
    """Clip id to its stacked `(frames, width)` features, read from disk at each access."""

    def __init__(self, files: Mapping[str, Sequence[Path]], num_frames: int) -> None:
        self._files = files
        self._num_frames = num_frames

    def with_prefix(self, prefix: str) -> "StoredFeatures":
        return StoredFeatures({prefix + clip: paths for clip, paths in self._files.items()}, self._num_frames)

    def __getitem__(self, clip: str) -> np.ndarray:
        return stack_streams([read_features(path) for path in self._files[clip]], self._num_frames)

    def __contains__(self, clip: object) -> bool:
        return clip in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)
