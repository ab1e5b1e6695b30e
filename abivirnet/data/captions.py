"""Reads caption files, whatever their layout, into one shape."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from abivirnet._errors import AbivirnetError, some_of
from abivirnet._files import PathLike, read_text
from abivirnet._progress import log
from abivirnet.data.caption_json import json_rows, looks_like_json
from abivirnet.data.caption_text import text_rows
from abivirnet.data.clip_ids import clip_id

MAX_CAPTION_CHARACTERS = 10_000
_HALF_CHARACTER = re.compile("[\\ud800-\\udfff]")


@dataclass
class Annotations:
    captions: dict[str, list[str]] = field(default_factory=dict)
    splits: dict[str, str] = field(default_factory=dict)  # clip id to the split that the files name, if they do


def read_captions(
    paths: Iterable[PathLike], aliases: dict[str, str] | None = None, keep_empty: bool = False
) -> Annotations:
    """Merges caption files. `aliases` renames ids, as MSVD's `vid1` stands for `-4wsuPCjDBc_5_15`."""
    annotations = Annotations()
    for path in map(Path, paths):
        text = read_text(path)
        rows = list((json_rows if looks_like_json(text) else text_rows)(text, path))
        if not any(row.caption.strip() for row in rows):
            raise AbivirnetError(f"{path} holds no captions. Write one a line: a clip id, a tab, and the caption.")
        empty = []
        for row in rows:
            clip, caption = clip_id(row.clip), " ".join(row.caption.split())
            clip = (aliases or {}).get(clip, clip)
            if not clip:
                raise AbivirnetError(f"{path}, {row.place}: a caption has no clip id. Add the id.")
            if len(caption) > MAX_CAPTION_CHARACTERS:
                raise AbivirnetError(f"{path}, {row.place}: a caption is over the limit of 10,000 characters.")
            if _HALF_CHARACTER.search(clip + caption):
                raise AbivirnetError(f"{path}, {row.place}: the text has half of a character, such as a cut emoji.")
            if row.split and annotations.splits.setdefault(clip, row.split) != row.split:
                raise AbivirnetError(f"{path}, {row.place}: {clip} is in two splits. Keep it in one.")
            if caption or keep_empty:
                annotations.captions.setdefault(clip, []).append(caption)
            else:
                empty.append(row.place)
        if empty:
            log.warning(f"{path}: left out {len(empty)} empty caption(s), at {some_of(empty)}.")
    return annotations


def read_id_mapping(path: PathLike) -> dict[str, str]:
    """Reads `clip id<SPACE>alias` lines, as in MSVD's `youtube_mapping.txt`. Returns alias to clip id."""
    aliases: dict[str, str] = {}
    for row in text_rows(read_text(path), Path(path)):
        if len(row.caption.split()) != 1:
            raise AbivirnetError(f"{path}, {row.place}: expected a clip id and its alias, such as `xyz_5_15 vid1`.")
        if aliases.setdefault(row.caption.strip(), clip_id(row.clip)) != clip_id(row.clip):
            raise AbivirnetError(f"{path}, {row.place}: {row.caption.strip()} stands for two clips. Keep one.")
    return aliases
