"""Any number of made-up cues, whose embeddings are spread as real ones are."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from abivirnet.data.captions import read_captions
from abivirnet.report.embeddings import clip_embedding

BATCH = 500


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class ManyCues:
    """Each is a train frame of MSR-VTT, moved by the difference of two clips, with its own clip's caption."""

    def __init__(self, data: Path) -> None:
        annotations = read_captions([data / "msrvtt/train_val_videodatainfo.json"])
        with np.load(data / "msrvtt/siglip_train_val.npz") as stored:
            features = dict(stored)
        train = [clip for clip in features if annotations.splits[clip] == "train"]
        self.captions = [annotations.captions[clip][0] for clip in train]
        self._frames = _unit(np.concatenate([features[clip] for clip in train]).astype("float32"))
        self._clip_of_frame = np.repeat(np.arange(len(train)), [len(features[clip]) for clip in train])
        self._clips = np.array([clip_embedding(features[clip]) for clip in train])
        sentences = [annotations.captions[clip][0] for clip in features if annotations.splits[clip] == "val"]
        self.queries = [*sentences[:30], "man", "dog", "cooking", "a car", "guitar", "football", "beach", "baby"]

    def batches(self, count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Their float16 embeddings, and the places of their captions."""
        random = np.random.default_rng(0)
        for _ in range(count // BATCH):
            frames = random.integers(len(self._frames), size=BATCH)
            first, second = self._clips[random.integers(len(self._clips), size=(2, BATCH))]
            yield _unit(self._frames[frames] + 0.4 * (first - second)).astype("float16"), self._clip_of_frame[frames]
