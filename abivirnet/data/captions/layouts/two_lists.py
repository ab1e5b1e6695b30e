"""A list of videos and a list of captions, line by line."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from abivirnet._messages import AbivirnetError
from abivirnet.data.captions.columns import CAPTION_NAMES, ID_NAMES, plain
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.rows import Row
from abivirnet.data.clip_ids import MEDIA_EXTENSIONS


def likeness_to_names(document: Document) -> int:
    """2 if most lines are seen to name videos, 1 if most are bare ids or words, and else 0."""

    def is_video(line: str) -> bool:
        is_file_name = "\t" not in line and PurePosixPath(line).suffix.lower() in MEDIA_EXTENSIONS
        return is_file_name or document.hints.is_clip(line)

    lines = [line for line in _lines(document) if line]
    if 2 * sum(map(is_video, lines)) > len(lines):
        return 2
    return int(2 * sum(bool(re.fullmatch(r"[\w-]+", line, re.ASCII)) for line in lines) > len(lines))


def matches(document: Document) -> bool:
    return document.partner is not None


def rows(document: Document) -> Iterator[Row]:
    """Its `partner` has the captions."""
    assert document.partner
    lists = [list(enumerate(_lines(one), 1)) for one in (document, document.partner)]
    if len(lists[0]) != len(lists[1]) or any(
        caption and not name for (_, name), (_, caption) in zip(*lists, strict=True)
    ):
        lists = [[(number, line) for number, line in lines if line] for lines in lists]  # empty lines are only spacing
    names, captions = lists
    if names and plain(names[0][1]) in ID_NAMES and not document.hints.is_clip(names[0][1]):
        names = names[1:]
    if len(captions) > len(names) and plain(captions[0][1]) in CAPTION_NAMES:
        captions = captions[1:]
    if len(names) != len(captions):
        raise AbivirnetError(
            f"{document.path} lists {len(names):,} videos, and {document.partner.path} has {len(captions):,} captions. "
            "Give each video one line in both, and remove any title."
        )
    for (number, name), (_, caption) in zip(names, captions, strict=True):
        if name:
            yield Row(f"line {number}", name, caption)


def _lines(document: Document) -> list[str]:
    return [line.strip() for line in (document.text or "").rstrip().split("\n")]
