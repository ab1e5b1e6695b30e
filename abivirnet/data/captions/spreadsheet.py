"""Captions in a table with a header: a row a caption, a row a clip, or MSVD's original CSV."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from abivirnet._messages import AbivirnetError, log
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.rows import (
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

_DELIMITERS = "\t,;|"
_HEADER_SEARCH_LINES = 20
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

        named = plain(find_name(names, CAPTION_NAMES) or "")
        spellings = list(map(plain, names))
        captions = [n for n, name in enumerate(spellings) if name and (name == named or _NUMBERED.fullmatch(name))]
        if not captions and ("0" in spellings or "1" in spellings):  # a row a clip, under bare numbers
            captions = [n for n, name in enumerate(spellings) if name.isdecimal()]
        if index(*ID_NAMES) == len(names) or not captions:
            return None
        return cls(
            names,
            clip=index(*ID_NAMES),
            captions=captions,
            split=index(*SPLIT_NAMES),
            language=index("language"),
            start=index(*START_NAMES),
            end=index(*END_NAMES),
            is_msvd=index("workerid", "annotationtime") < len(names),
        )


def filled_lines(document: Document) -> Iterator[tuple[int, str]]:
    """The lines that hold more than empty cells, with their numbers."""
    lines = enumerate((document.text or "").split("\n"), 1)
    return ((number, line) for number, line in lines if line.strip(_DELIMITERS + ' "'))


def _headers(document: Document) -> Iterator[tuple[int, str, Header]]:
    """The number, the delimiter and the columns of each line that could be the header."""
    lines = list(islice(filled_lines(document), _HEADER_SEARCH_LINES + 1))
    for index, (number, line) in enumerate(lines[:_HEADER_SEARCH_LINES]):
        for delimiter in _DELIMITERS:
            header = Header.of(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
            # A caption may happen to list such words, but then the line below it is no row of a table.
            if header and (delimiter in lines[index + 1][1] if index + 1 < len(lines) else index == 0):
                yield number, delimiter, header


def matches(document: Document) -> bool:
    return any(_headers(document))


def rows(document: Document) -> Iterator[Row]:
    path = document.path
    header_line, delimiter, header = next(_headers(document))
    if header_line > next(filled_lines(document))[0]:
        log.warning(f"{path}: took line {header_line} as the header, and what is above it as a title.")
    width = len(header.names)
    body = islice(io.StringIO(document.text), header_line, None)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=delimiter != "\t")
    last_line = header_line
    for cells in reader:
        place = f"line {last_line + 1}"
        spans_lines = header_line + reader.line_num > last_line + 1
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
        clip = cells[header.clip]
        span = read_span(cells[header.start], cells[header.end], f"{path}, {place}")
        if clip.startswith("#NAME"):
            raise AbivirnetError(f"{path}, {place}: a spreadsheet made an id {clip}. Import that column as text.")
        if span and header.is_msvd:  # its clips are already cut, and named after their times
            if not (cells[header.start] + cells[header.end]).isdecimal():
                raise AbivirnetError(f"{path}, {place}: MSVD's Start and End are part of the id. Write whole seconds.")
            clip = f"{clip}_{span[0]:.0f}_{span[1]:.0f}"
            span = None
        for caption in [cells[index] for index in header.captions if cells[index]] or [""]:
            yield Row(place, clip, caption, cells[header.split], span, cells[header.language])
