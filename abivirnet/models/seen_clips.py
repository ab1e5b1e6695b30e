"""Telling whether a model was trained on a clip, from hashes that give away neither its name nor its captions."""

import hashlib

import numpy as np

from abivirnet.data import Dataset


def clip_hashes(dataset: Dataset, clip: str) -> np.ndarray:
    """Of its id with its captions, and of its id with its features. An id alone, such as `1`, recurs across corpora."""
    contents = "\n".join(sorted(dataset.captions[clip])).encode(errors="replace"), dataset.features(clip).tobytes()
    name = dataset.own_id(clip).encode(errors="replace")
    return np.frombuffer(b"".join(hashlib.sha256(name + content).digest()[:8] for content in contents), "<u8")


def seen_clips(split: str, dataset: Dataset, train_clips: np.ndarray | None) -> list[str]:
    """The held-out clips that a model with these `clip_hashes` was trained on."""
    if train_clips is None or split == "train":
        return []
    known = set(train_clips.tolist())
    return [clip for clip in dataset.splits[split] if known.intersection(clip_hashes(dataset, clip).tolist())]
