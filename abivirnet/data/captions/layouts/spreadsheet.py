"""Captions in a table with a header: a row a caption, a row a clip, or the tables of MSVD, WebVid and Charades."""

import ast
import csv
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from abivirnet.base.messages import AbivirnetError, log
from abivirnet.data.captions.cells import DELIMITERS, filled_lines, table_rows
from abivirnet.data.captions.columns import CAPTION_NAMES, Columns, find_columns
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.names import find_name, plain
from abivirnet.data.captions.rows import Row

_HEADER_SEARCH_LINES = 20
_STRING = "|".join(rf"{quote}(?:[^{quote}\\]|\\.)*+{quote}" for quote in "'\"")
_LIST = re.compile(rf"\[(?:(?:{_STRING})[,\s]*+)++\]")


def _columns(names: list[str], document: Document) -> Columns | None:
    chosen = document.hints.columns
    if columns := find_columns(names, chosen):
        return columns
    filled = list(filter(None, names))
    if len(filled) == 2 and "id" not in chosen:  # beside the captions, there is only the id
        others = [name for name in filled if plain(name) not in CAPTION_NAMES]
        if len(others) == 1 and not document.hints.is_clip(others[0]) and not re.search(r"\d", others[0]):
            return find_columns(names, {**chosen, "id": others[0]})
    return None


def _headers(document: Document) -> Iterator[tuple[int, str, list[str], Columns]]:
    """The number, the delimiter, the names and the columns of each line that could be the header."""
    lines = list(islice(filled_lines(document), _HEADER_SEARCH_LINES + 1))
    for index, (number, line) in enumerate(lines[:_HEADER_SEARCH_LINES]):
        for delimiter in DELIMITERS:
            # A caption may happen to list such words, but then the line below it is no row of a table.
            if delimiter in lines[index + 1][1] if index + 1 < len(lines) else index == 0:
                cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True))
                names = list(map(str.strip, cells))
                is_below_rows = _has_rows(lines[:index], lines[index + 1 :], delimiter, document)
                columns = find_columns(names, document.hints.columns) if is_below_rows else _columns(names, document)
                if columns:
                    yield number, delimiter, names, columns


def _has_rows(above: list[tuple[int, str]], below: list[tuple[int, str]], delimiter: str, document: Document) -> bool:
    """Whether the lines above are more than a title."""

    def names_a_clip(lines: list[tuple[int, str]]) -> bool:
        return any(document.hints.is_clip(cell) for _, line in lines for cell in line.split(delimiter))

    has_cells = any(delimiter in line.strip(DELIMITERS) for _, line in above)
    return has_cells and (names_a_clip(above) or not names_a_clip(below))


def matches(document: Document) -> bool:
    return any(_headers(document))


def rows(document: Document) -> Iterator[Row]:
    path = document.path
    header_line, delimiter, names, columns = next(_headers(document))
    if header_line > next(filled_lines(document))[0]:
        log.warning(f"{path}: took line {header_line} as the header, and what is above it as a title.")
    caption_places = [index for index, name in enumerate(names) if name in columns.captions]
    is_msvd = find_name(names, ["workerid", "annotationtime"])
    is_charades = find_name(names, ["script"]) and plain(columns.captions[0]) == "descriptions"
    for number, cells in table_rows(document, delimiter, header_line):
        place = f"line {number}"
        if cells == names:
            continue
        if any(cells[len(names) :]) or len(cells) <= max(names.index(columns.clip), caption_places[0]):
            raise AbivirnetError(
                f"{path}, {place}: {len(cells)} cell(s) under a header of {len(names)}. "
                f"Give every row its cells, and quote a caption that holds {delimiter!r}."
            )
        by_name = dict(reversed(list(zip(names, cells, strict=False))))
        if (clip := by_name[columns.clip]).startswith("#NAME"):
            raise AbivirnetError(f"{path}, {place}: a spreadsheet made an id {clip}. Import that column as text.")
        filled = (cells[index] for index in caption_places if index < len(cells))
        captions = [
            one for cell in filled for one in (cell.split(";") if is_charades else _listed(cell)) if one.strip()
        ]
        for row in columns.rows(by_name, captions or [""], place, f"{path}, {place}"):
            if is_msvd and row.span:  # its clips are already cut, and named after their times
                if not (by_name[columns.times.start or ""] + by_name[columns.times.end or ""]).isdecimal():
                    raise AbivirnetError(
                        f"{path}, {place}: MSVD's Start and End are part of the id. Write whole seconds."
                    )
                row = row._replace(clip=f"{clip}_{row.span[0]:.0f}_{row.span[1]:.0f}", span=None)
            yield row


def _listed(cell: str) -> list[str]:
    """pandas writes a clip's list or array of captions into one cell."""
    if _LIST.fullmatch(cell):
        with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
            return [ast.literal_eval(text) for text in re.findall(_STRING, cell)]
    return [cell]
