"""Batches of clips x captions, in NumPy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from abivirnet.search import PAD, START
from abivirnet.search.batched import pad_frames

Batch = dict[str, np.ndarray]
Group = tuple[str, list[np.ndarray]]  # a clip and some of its captions, each as ids with the end token

_BATCHES_PER_POOL = 50
_WORD_STEP = 4


@dataclass(frozen=True)
class BatchShape:
    """How captions are grouped into batches.

    Attributes:
        clips: Clips per batch. Each is encoded once. A last batch is padded with empty ones.
        captions: Captions of each clip.
        bucket: Put captions of similar length together, which saves padding.
        fixed: Pad to a few shapes (all frames, and words in fours), for compilers that build one per shape.
    """

    clips: int = 16
    captions: int = 4
    bucket: bool = True
    fixed: bool = False


def group_captions(
    captions: dict[str, list[np.ndarray]], shape: BatchShape, random: np.random.Generator | None
) -> list[list[Group]]:
    """Deals every caption into the batches of one epoch.

    With `random`, the order is shuffled and a clip's last group is filled with repeats of its other captions.
    Without, each caption comes exactly once.
    """
    return into_batches(make_groups(captions, shape, random), shape, random)


def make_groups(
    captions: Mapping[str, list[np.ndarray]], shape: BatchShape, random: np.random.Generator | None
) -> list[Group]:
    groups: list[Group] = []
    for clip, encoded in captions.items():
        order = np.arange(len(encoded)) if random is None else random.permutation(len(encoded))
        if random is not None and len(order) > shape.captions:
            order = np.concatenate([order, order[: -len(order) % shape.captions]])
        if shape.bucket:
            jitter = 0 if random is None else random.uniform(0, 2, len(order))  # so groups differ between epochs
            order = order[np.argsort(np.array([len(encoded[index]) for index in order]) + jitter)]
        groups += [(clip, [encoded[index] for index in part]) for part in chunks(order.tolist(), shape.captions)]
    return groups


def into_batches(groups: list[Group], shape: BatchShape, random: np.random.Generator | None) -> list[list[Group]]:
    if random is not None:
        groups = [groups[index] for index in random.permutation(len(groups))]
    if shape.bucket:
        pools = chunks(groups, _BATCHES_PER_POOL * shape.clips)
        groups = [group for pool in pools for group in sorted(pool, key=lambda group: max(map(len, group[1])))]
    batches = chunks(groups, shape.clips)
    return batches if random is None else [batches[index] for index in random.permutation(len(batches))]


def chunks(items: list, size: int) -> list[list]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def make_batch(
    features: Sequence[np.ndarray], captions: Sequence[Sequence[np.ndarray]], shape: BatchShape, num_frames: int
) -> Batch:
    """`frames`, `frame_mask`, and `(clips, captions, words)` arrays: input `words`, `targets` and their `weights`."""
    frames, frame_mask = pad_frames(features, shape.clips, num_frames if shape.fixed else 0)
    longest = max(len(caption) for group in captions for caption in group)
    if shape.fixed:
        longest += -longest % _WORD_STEP
    targets = np.full((len(frames), shape.captions, longest), PAD, "int32")
    for row, group in enumerate(captions):
        for column, caption in enumerate(group):
            targets[row, column, : len(caption)] = caption
    words = np.concatenate([np.full_like(targets[:, :, :1], START), targets[:, :, :-1]], axis=2)
    weights = (targets != PAD).astype("float32")
    return {"frames": frames, "frame_mask": frame_mask, "words": words, "targets": targets, "weights": weights}
