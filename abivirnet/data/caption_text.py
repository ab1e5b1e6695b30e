"""Captions in text: `id<TAB or SPACE>caption` lines, or a table with a header."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from abivirnet._errors import AbivirnetError
from abivirnet._progress import log
from abivirnet.data.caption_row import CAPTION_NAMES, ID_NAMES, SPLIT_NAMES, Row, find_name

_DELIMITERS = "\t,;|"
_HEADER_SEARCH_LINES = 20
_FIX = "Write a clip id, a tab and the caption, or give the table a header such as `video,caption`."


def text_rows(text: str, path: Path) -> Iterator[Row]:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip(_DELIMITERS + ' "')]
    try:
        for index, (number, line) in enumerate(lines[:_HEADER_SEARCH_LINES]):
            for delimiter in _DELIMITERS:
                names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                # A caption may happen to list such words, but then the lines below it are no table.
                is_table = all(delimiter in row for _, row in lines[index + 1 : index + 2])
                is_table &= index == 0 or index + 1 < len(lines)
                if is_table and find_name(names, ID_NAMES) and find_name(names, CAPTION_NAMES):
                    if index:
                        log.warning(f"{path}: took line {number} as the header, and what is above it as a title.")
                    yield from _table_rows(text, path, number, delimiter, names)
                    return
        yield from _plain_rows(lines, path)
    except csv.Error as error:
        raise AbivirnetError(f"{path} cannot be read as a table ({error}). Check its quotes.") from None


def _table_rows(text: str, path: Path, header_line: int, delimiter: str, names: list[str]) -> Iterator[Row]:
    found = (find_name(names, known) for known in (ID_NAMES, CAPTION_NAMES, SPLIT_NAMES))
    clip, caption, split = (names.index(name) if name else len(names) for name in found)
    body = islice(io.StringIO(text), header_line, None)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=delimiter != "\t")
    last_line = header_line
    for cells in reader:
        place, spans_lines = f"line {last_line + 1}", header_line + reader.line_num > last_line + 1
        last_line = header_line + reader.line_num
        if not any(map(str.strip, cells)) or cells == names:
            continue
        if spans_lines and delimiter == "\t" and any("\t" in cell for cell in cells):
            raise AbivirnetError(f"{path}, {place}: a quote opens here and swallows the next rows. Close it.")
        if any(map(str.strip, cells[len(names) :])) or len(cells) <= max(clip, caption):
            raise AbivirnetError(
                f"{path}, {place}: {len(cells)} cell(s) under a header of {len(names)}. "
                f"Give every row its cells, and quote a caption that holds {delimiter!r}."
            )
        yield Row(place, cells[clip], cells[caption], cells[split].strip() if split < len(cells) else None)


def _plain_rows(lines: list[tuple[int, str]], path: Path) -> Iterator[Row]:
    """Splits at the delimiter that most lines have right after the id, or else at the first space."""

    def count(pattern: str) -> int:
        return sum(re.match(pattern, line) is not None for _, line in lines)

    patterns = {"\t": r"\s*[^\t]+\t+\s*\S"} | {mark: rf'\s*("[^"]*"|[^\s,;|]+) ?\{mark}' for mark in ",;|"}
    delimiter = next((mark for mark, pattern in patterns.items() if 2 * count(pattern) > len(lines)), None)
    for number, line in lines:
        place = f"line {number}"
        if delimiter is None:
            clip, *rest = line.split(maxsplit=1) or [""]
            yield Row(place, clip, "".join(rest))
            continue
        cells = _cells(line.strip(" "), delimiter)
        if len(cells) == 1 and (len(line.split()) > 1 or number == lines[0][0]):
            raise AbivirnetError(f"{path}, {place}: no {delimiter!r} after the id, as on the other lines. {_FIX}")
        if any(map(str.strip, cells[2:])):
            raise AbivirnetError(f"{path}, {place}: more than two cells, and no header to name them. {_FIX}")
        yield Row(place, cells[0], "".join(cells[1:2]))


def _cells(line: str, delimiter: str) -> list[str]:
    """A spreadsheet quotes whole cells. Any other quote is part of the caption."""
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return line.split(delimiter)
