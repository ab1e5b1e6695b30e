"""The `Annotations` folder that was prepared for the original ABiViRNet."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from abivirnet.base.files import read_text
from abivirnet.base.messages import AbivirnetError, progress
from abivirnet.data.clip_ids import clip_id
from abivirnet.data.features.store import FeatureStore, is_whole, read_features, write_features
from abivirnet.data.splits import SPLITS
from abivirnet.video.source_key import source_key


def is_annotations(folder: Path) -> bool:
    return (folder / "train_list.txt").is_file()


def is_feature_list(folder: Path) -> bool:
    return (folder / "train_feat_list.txt").is_file()


def read_lines(path: Path) -> list[str]:
    return [line.strip() for line in read_text(path).split("\n") if line.strip()]


def listed_clips(annotations: Path) -> Iterator[tuple[str, list[str]]]:
    lists = ((split, annotations / f"{split}_list.txt") for split in SPLITS)
    return ((split, read_lines(path)) for split, path in lists if path.exists())


def deal(items: list[str], counts: list[int], clips: list[str], files: tuple[Path, Path]) -> list[list[str]]:
    """Gives each clip its count of the items. `files` are those of the items and of the counts."""
    if len(counts) != len(clips) or sum(counts) != len(items) or min(counts, default=0) < 0:
        raise AbivirnetError(
            f"{files[1]} counts {sum(counts):,} lines for {len(counts):,} clips, but {files[0]} has {len(items):,} "
            f"lines and the split's list has {len(clips):,} clips. Make the three agree."
        )
    remaining = iter(items)
    return [list(islice(remaining, count)) for count in counts]


def listed_features(folder: Path, store: FeatureStore) -> Iterator[tuple[str, Path]]:
    """Stacks each clip's one-file-a-frame features into the store, once."""
    root = folder.absolute().parent.parent
    for split, clips in listed_clips(folder.parent):
        files = folder / f"{split}_feat_list.txt", folder / f"{split}_feat_counts.txt"
        counts = read_lines(files[1])
        if wrong := [count for count in counts if not count.isdecimal()]:
            raise AbivirnetError(f"{files[1]} has {wrong[0]!r}. Write each clip's number of frames, one a line.")
        frames = deal(read_lines(files[0]), list(map(int, counts)), clips, files)
        for clip, names in progress(zip(clips, frames, strict=True), f"Reading {split} frames", "clip", len(clips)):
            paths = [root / name.lstrip("/") for name in names]
            if lost := [path for path in paths if not path.is_file()]:
                raise AbivirnetError(f"{files[0]} lists {lost[0]}, which does not exist. Check DATA_ROOT_PATH.")
            stacked = store.path_of([source_key(path) for path in paths])
            if paths and not is_whole(stacked):
                rows = [np.array(read_features(path)).ravel() for path in paths]
                if len({len(row) for row in rows}) > 1:
                    raise AbivirnetError(f"{files[0]}: the frames of {clip} differ in width. Extract them again.")
                write_features(stacked, np.stack(rows))
            if paths:
                yield clip_id(clip), stacked
