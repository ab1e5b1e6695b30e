"""Reads caption files, whatever their layout, into one shape."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from abivirnet._files import PathLike
from abivirnet._messages import AbivirnetError, log, some_of
from abivirnet.data.captions.documents import SUBTITLE_EXTENSIONS, read_documents
from abivirnet.data.captions.rows import Row
from abivirnet.data.captions.table import LAYOUTS
from abivirnet.data.clip_ids import clip_id, list_files
from abivirnet.data.corpora.original import is_annotations
from abivirnet.data.splits import refuse_two_splits, split_name
from abivirnet.video.clip import Span

MAX_CAPTION_CHARACTERS = 10_000
_HALF_CHARACTER = re.compile("[\\ud800-\\udfff]")


@dataclass
class Annotations:
    captions: dict[str, list[str]] = field(default_factory=dict)
    splits: dict[str, str] = field(default_factory=dict)  # clip id to the split that the files name, if they do
    spans: dict[str, tuple[str, Span]] = field(default_factory=dict)  # clip id to its video, where it is a part of one
    image_ids: dict[str, int | str] = field(default_factory=dict)  # clip id to its id in COCO's layout


def read_captions(
    paths: Iterable[PathLike],
    aliases: dict[str, str] | None = None,
    keep_empty: bool = False,
    language: str | None = None,
) -> Annotations:
    """Merges caption files.

    Args:
        aliases: Renames ids, as MSVD's `vid1` stands for `-4wsuPCjDBc_5_15`.
        language: The one to keep, where a file names several. None is English.
    """
    annotations = Annotations()
    in_two_splits: dict[str, str] = {}
    files = {file: _rows(file) for path in paths for file in _files(Path(path))}
    if blank := [path for path, rows in files.items() if not any(row.caption.strip() for row in rows)]:
        raise AbivirnetError(f"{blank[0]} holds no captions. Write one a line: a clip id, a tab, and the caption.")
    for path, rows in _in_language(files, language).items():
        empty = []
        for row in rows:
            clip = clip_id(row.clip)
            caption = " ".join(row.caption.split())
            clip = (aliases or {}).get(clip, clip)
            if fault := _fault(clip, caption, row.span):
                raise AbivirnetError(f"{path}, {row.place}: {fault}")
            if row.span:
                video = clip
                clip = f"{clip}@{row.span[0]:.10g}-{row.span[1]:.10g}"
                annotations.spans[clip] = video, row.span
            if row.image_id is not None:
                annotations.image_ids[clip] = row.image_id
            split = split_name(row.split, f"{path}, {row.place}: ") if row.split else None
            if split and annotations.splits.setdefault(clip, split) != split:
                in_two_splits.setdefault(clip, f"{path}, {row.place}: {clip}")
            if caption or keep_empty:
                annotations.captions.setdefault(clip, []).append(caption)
            else:
                empty.append(row.place)
        if empty:
            log.warning(f"{path}: left out {len(empty)} empty caption(s), at {some_of(empty)}.")
    refuse_two_splits(list(in_two_splits.values()))
    return annotations


def _files(path: Path) -> list[Path]:
    """A folder stands for its subtitle files, unless it is the original ABiViRNet's `Annotations`."""
    if not path.is_dir() or is_annotations(path):
        return [path]
    if subtitles := list_files(path, SUBTITLE_EXTENSIONS):
        return subtitles
    raise AbivirnetError(f"{path} is a folder with no .srt or .vtt file. Name a caption file.")


def _rows(path: Path) -> list[Row]:
    rows: list[Row] = []
    try:
        for document in read_documents(path):
            rows += next(layout for layout in LAYOUTS if layout.matches(document)).rows(document)
    except csv.Error as error:
        raise AbivirnetError(f"{path} cannot be read as a table ({error}). Check its quotes.") from None
    return rows


def _in_language(files: dict[Path, list[Row]], language: str | None) -> dict[Path, list[Row]]:
    def spelled(name: str) -> str:
        return "English" if name.casefold() == "en" else name.title()

    found = Counter(spelled(row.language) for rows in files.values() for row in rows if row.language)
    if not found or (language is None and len(found) == 1):
        return files
    wanted = spelled(language or "English")
    if wanted not in found:
        names = some_of((name for name, _ in found.most_common()), 8)
        raise AbivirnetError(
            f"No caption of {some_of(map(str, files))} is in {wanted}. Set LANGUAGE to one of {names}."
        )
    log.info(f"Left out {found.total() - found[wanted]:,} caption(s) that are not in {wanted} (LANGUAGE).")
    return {path: [row for row in rows if spelled(row.language or wanted) == wanted] for path, rows in files.items()}


def _fault(clip: str, caption: str, span: Span | None) -> str | None:
    if not clip:
        return "a caption has no clip id. Add the id."
    if len(caption) > MAX_CAPTION_CHARACTERS:
        return "a caption is over the limit of 10,000 characters. Shorten it."
    if _HALF_CHARACTER.search(clip + caption):
        return "the text has half of a character, such as a cut emoji. Remove it."
    if span and not 0 <= span[0] <= span[1] < 1e9:
        return f"the span from {span[0]:g} to {span[1]:g} s is impossible. Correct it."
    return None


def read_id_mapping(path: PathLike) -> dict[str, str]:
    """Reads `clip id<SPACE>alias` lines, as in MSVD's `youtube_mapping.txt`. Returns alias to clip id."""
    aliases: dict[str, str] = {}
    for row in _rows(Path(path)):
        if len(row.caption.split()) != 1:
            raise AbivirnetError(f"{path}, {row.place}: expected a clip id and its alias, such as `xyz_5_15 vid1`.")
        if aliases.setdefault(row.caption.strip(), clip_id(row.clip)) != clip_id(row.clip):
            raise AbivirnetError(f"{path}, {row.place}: {row.caption.strip()} stands for two clips. Keep one.")
    return aliases
