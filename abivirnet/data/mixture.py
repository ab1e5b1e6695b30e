"""A train split that has several sources, each with a weight and perhaps a style."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from abivirnet.data.batches import Batch, BatchShape, Group, into_batches, make_groups
from abivirnet.data.dataset import Dataset
from abivirnet.search import START
from abivirnet.search.steering import style_token

SOURCE_MARK = "|"  # between a source's name and its own id of a clip


@dataclass(frozen=True)
class Part:
    """Some of the train clips. `weight` is how much of them training sees, where the main source's is 1."""

    clips: Sequence[str]
    weight: float
    style: str | None = None


class MixedDataset(Dataset):
    """An epoch has each caption of the main source once, and a draw from each of `parts` by its weight."""

    def __init__(self, *arguments: Any, parts: Sequence[Part] = ()) -> None:
        super().__init__(*arguments)
        self.parts = parts
        # A style's token stands in for the start token.
        self._first_tokens = {
            clip: self.vocabulary.id_of(style_token(part.style)) if part.style else START
            for part in parts
            for clip in part.clips
        }

    @property
    def main_clips(self) -> list[str]:
        return [clip for clip in self.splits["train"] if clip not in self._first_tokens]

    @property
    def main_sentences(self) -> list[str]:
        return [text for clip in self.main_clips for text in self.captions[clip]]

    def own_id(self, clip: str) -> str:
        return clip.partition(SOURCE_MARK)[2] if clip in self._first_tokens else clip

    def batches_per_epoch(self, split: str, shape: BatchShape) -> int:
        if split != "train":
            return super().batches_per_epoch(split, shape)
        return -(-sum(self._groups_per_epoch(shape.captions)) // shape.clips)

    def _groups_per_epoch(self, captions: int) -> list[int]:
        """Of the main source, then of each part."""
        main = sum(-(-len(self.captions[clip]) // captions) for clip in self.main_clips)
        return [main, *(max(round(part.weight * main), 1) for part in self.parts)]

    def deal(self, split: str, shape: BatchShape, random: np.random.Generator | None) -> list[list[Group]]:
        if split != "train":
            return super().deal(split, shape, random)
        encoded = self.encoded(split)
        groups = make_groups({clip: encoded[clip] for clip in self.main_clips}, shape, random)
        for part, count in zip(self.parts, self._groups_per_epoch(shape.captions)[1:], strict=True):
            groups += _draw_groups(encoded, part.clips, count, shape.captions, random or np.random.default_rng(0))
        return into_batches(groups, shape, random)

    def batch_of(self, groups: Sequence[Group], shape: BatchShape, random: np.random.Generator | None) -> Batch:
        batch = super().batch_of(groups, shape, random)
        for row, (clip, _) in enumerate(groups):
            batch["words"][row, :, 0] = self._first_tokens.get(clip, START)
        return batch


def _draw_groups(
    encoded: Mapping[str, list[np.ndarray]], clips: Sequence[str], count: int, size: int, random: np.random.Generator
) -> list[Group]:
    """No clip comes twice before all have come once. Captions repeat to fill a group, so that the weight holds."""
    groups = []
    for place in np.resize(random.permutation(len(clips)), count).tolist():
        captions = encoded[clips[place]]
        chosen = np.resize(random.permutation(len(captions)), size)
        groups.append((clips[place], [captions[index] for index in chosen]))
    return groups
