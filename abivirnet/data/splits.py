"""Which clips train, which validate and which test. Each rule returns clip id to split."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

from abivirnet.base.files import read_text
from abivirnet.base.messages import AbivirnetError, some_of
from abivirnet.data.clip_ids import clip_id

SPLITS = ("train", "val", "test")
MSVD_SIZES = (1200, 100, 670)

_SPELLINGS = {"training": "train", "testing": "test"} | dict.fromkeys(("valid", "validate", "validation", "dev"), "val")


def split_name(name: str, where: str = "") -> str:
    split = name.strip().lower()
    split = _SPELLINGS.get(split, split)
    if split not in SPLITS:
        raise AbivirnetError(f"{where}There is no split called {name!r}. Use train, val or test.")
    return split


def refuse_two_splits(places: list[str]) -> None:
    """`places` give the file, the line and the id of each clip's second split."""
    if places:
        raise AbivirnetError(
            f"{some_of(places, 20)} {'is' if len(places) == 1 else 'are'} in two splits. Keep each in one."
        )


def from_lists(lists: Mapping[str, Path], aliases: Mapping[str, str]) -> dict[str, str]:
    """Each file has one clip id a line."""
    splits: dict[str, str] = {}
    twice = []
    for split, path in lists.items():
        for number, line in enumerate(read_text(path).split("\n"), 1):
            clip = clip_id(line.strip(' \t,;"'))
            if clip and splits.setdefault(aliases.get(clip, clip), split) != split:
                twice.append(f"{path}, line {number}: {clip}")
    refuse_two_splits(twice)
    return splits


def from_msvd_rule(clips: Collection[str]) -> dict[str, str]:
    """MSVD's standard split: its 1,970 names in ASCII order, or `vid1` to `vid1970`, cut at 1,200 and 1,300."""
    if len(clips) != sum(MSVD_SIZES):
        raise AbivirnetError(
            f"MSVD's standard split needs the names of all 1,970 clips, and there are {len(clips):,}. "
            "Give the captions of all clips, or its youtube_mapping.txt as ID_MAPPING. For a trial, set SPLIT=random."
        )
    numbered = all(re.fullmatch(r"vid\d+", clip) for clip in clips)
    return _cut(sorted(clips, key=lambda clip: int(clip[3:]) if numbered else clip), MSVD_SIZES)


def from_seed(clips: Collection[str], fractions: tuple[float, float], seed: int) -> dict[str, str]:
    """`fractions` are those of validation and test. Clips are ordered by a hash, so adding some moves few others."""
    val, test = (max(1, round(fraction * len(clips))) if fraction else 0 for fraction in fractions)
    if len(clips) <= val + test:
        raise AbivirnetError(f"{len(clips)} clip(s) are too few to split into train, val and test. Add more.")
    return _cut(_shuffled(clips, seed), (len(clips) - val - test, val, test))


def from_videos(video_of: Mapping[str, str], fractions: tuple[float, float], seed: int) -> dict[str, str]:
    """Like `from_seed`, but deals out whole videos, so that none is both trained on and scored.

    Spans of two videos leave the test split empty, and those of one leave validation empty too.
    """
    videos = set(video_of.values())
    if len(videos) < min(len(SPLITS), len(video_of)):
        fractions = (fractions[0], 0) if len(videos) > 1 else (0, 0)
    drawn = from_seed(videos, fractions, seed)
    return {clip: drawn[video] for clip, video in video_of.items()}


def from_films(film_of: Mapping[str, str], fractions: tuple[float, float], seed: int) -> dict[str, str]:
    """Deals out whole films, until validation and test are each as near as they get to their share of the clips."""
    sizes = Counter(film_of.values())
    if len(sizes) < 3:
        raise AbivirnetError(
            f"SPLIT_BY_FILM needs three films or more, and ids such as {some_of(film_of)} give {len(sizes)}. "
            "Start each id with its film's name or folder."
        )
    left = _shuffled(sizes, seed)
    split_of = {}
    for split, fraction, spare in (("test", fractions[1], 2), ("val", fractions[0], 1)):
        wanted = fraction * len(film_of)
        taken = 0
        while wanted and len(left) > spare and (not taken or taken + sizes[left[-1]] / 2 < wanted):
            taken += sizes[left[-1]]
            split_of[left.pop()] = split
    return {clip: split_of.get(film, "train") for clip, film in film_of.items()}


def _shuffled(names: Collection[str], seed: int) -> list[str]:
    return sorted(names, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest())


def _cut(clips: list[str], sizes: tuple[int, int, int]) -> dict[str, str]:
    labels = [split for split, size in zip(SPLITS, sizes, strict=True) for _ in range(size)]
    return dict(zip(clips, labels, strict=True))
