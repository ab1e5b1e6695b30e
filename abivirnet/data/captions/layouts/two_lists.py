"""A list of videos and a list of captions, line by line."""

import re
from collections.abc import Collection, Iterator
from itertools import dropwhile
from pathlib import PurePosixPath

from abivirnet.base.messages import AbivirnetError, log
from abivirnet.data.captions.columns import CAPTION_NAMES, ID_NAMES
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.names import plain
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
    names = _below_header(document, ID_NAMES)
    captions = _below_header(document.partner, CAPTION_NAMES)
    pairs = list(zip(names, captions, strict=False))
    if len(names) != len(captions) or any(caption and not name for (_, name), (_, caption) in pairs):
        names = [line for line in names if line[1]]
        captions = [line for line in captions if line[1]]
        if len(names) != len(captions):
            raise AbivirnetError(
                f"{document.path} lists {len(names):,} videos, and {document.partner.path} has {len(captions):,} "
                "captions. Give each video one line in both, and remove any title."
            )
        pairs = list(zip(names, captions, strict=True))
        log.warning(
            f"The empty lines of {document.path} and {document.partner.path} differ, and are skipped. "
            f"Check that {names[0][1]} is {captions[0][1]!r}."
        )
    return (Row(f"line {number}", name, caption) for (number, name), (_, caption) in pairs if name)


def _below_header(document: Document, header_names: Collection[str]) -> list[tuple[int, str]]:
    lines = list(dropwhile(lambda line: not line[1], enumerate(_lines(document), 1)))
    has_header = lines and plain(lines[0][1]) in header_names and not document.hints.is_clip(lines[0][1])
    return lines[1:] if has_header else list(enumerate(_lines(document), 1))


def _lines(document: Document) -> list[str]:
    lines = [line.strip() for line in (document.text or "").rstrip().split("\n")]
    if document.path.suffix.lower() == ".csv":  # of one column
        return [
            line[1:-1].replace('""', '"') if line.startswith('"') and line.endswith('"') else line for line in lines
        ]
    return lines
