"""Captions in a table with a header: a row a caption, a row a clip, or MSVD's original CSV."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from abivirnet._errors import AbivirnetError
from abivirnet.data.caption_row import (
    CAPTION_NAMES,
    END_NAMES,
    ID_NAMES,
    SPLIT_NAMES,
    START_NAMES,
    Row,
    find_name,
    plain,
    read_span,
)

_NUMBERED = re.compile(rf"({'|'.join(CAPTION_NAMES)})\d+")


@dataclass(frozen=True)
class Header:
    """Which cell holds what. A column that is absent has the index one past the last."""

    names: list[str]
    clip: int
    captions: list[int]
    split: int
    language: int
    start: int
    end: int
    is_msvd: bool

    @classmethod
    def of(cls, names: list[str]) -> "Header | None":
        def index(*known: str) -> int:
            name = find_name(names, known)
            return len(names) if name is None else names.index(name)

        named, spellings = plain(find_name(names, CAPTION_NAMES) or ""), list(map(plain, names))
        captions = [n for n, name in enumerate(spellings) if name and (name == named or _NUMBERED.fullmatch(name))]
        if not captions and ("0" in spellings or "1" in spellings):  # a row a clip, under bare numbers
            captions = [n for n, name in enumerate(spellings) if name.isdecimal()]
        if index(*ID_NAMES) == len(names) or not captions:
            return None
        times, is_msvd = (index(*START_NAMES), index(*END_NAMES)), index("workerid", "annotationtime") < len(names)
        return cls(names, index(*ID_NAMES), captions, index(*SPLIT_NAMES), index("language"), *times, is_msvd)


def table_rows(text: str, path: Path, header_line: int, delimiter: str, header: Header) -> Iterator[Row]:
    body, width = islice(io.StringIO(text), header_line, None), len(header.names)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=delimiter != "\t")
    last_line = header_line
    for cells in reader:
        place, spans_lines = f"line {last_line + 1}", header_line + reader.line_num > last_line + 1
        last_line = header_line + reader.line_num
        if not any(map(str.strip, cells)) or cells == header.names:
            continue
        if spans_lines and delimiter == "\t" and any("\t" in cell for cell in cells):
            raise AbivirnetError(f"{path}, {place}: a quote opens here and swallows the next rows. Close it.")
        if any(map(str.strip, cells[width:])) or len(cells) <= max(header.clip, header.captions[0]):
            raise AbivirnetError(
                f"{path}, {place}: {len(cells)} cell(s) under a header of {width}. "
                f"Give every row its cells, and quote a caption that holds {delimiter!r}."
            )
        cells = [cell.strip() for cell in cells] + [""] * (width + 1 - len(cells))
        clip, span = cells[header.clip], read_span(cells[header.start], cells[header.end], f"{path}, {place}")
        if clip.startswith("#NAME"):
            raise AbivirnetError(f"{path}, {place}: a spreadsheet made an id {clip}. Import that column as text.")
        if span and header.is_msvd:  # its clips are already cut, and named after their times
            if not (cells[header.start] + cells[header.end]).isdecimal():
                raise AbivirnetError(f"{path}, {place}: MSVD's Start and End are part of the id. Write whole seconds.")
            clip, span = f"{clip}_{span[0]:.0f}_{span[1]:.0f}", None
        for caption in [cells[index] for index in header.captions if cells[index]] or [""]:
            yield Row(place, clip, caption, cells[header.split], span, cells[header.language])
