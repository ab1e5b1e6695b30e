"""Captions in text: `id<TAB or SPACE>caption` lines, or a table with a header."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from abivirnet._errors import AbivirnetError
from abivirnet._progress import log
from abivirnet.data.caption_row import ID_NAMES, Row, plain
from abivirnet.data.caption_table import Header, table_rows

_DELIMITERS = "\t,;|"
_HEADER_SEARCH_LINES = 20
_TIME_OR_NUMBER = re.compile(r"\s*\d[\d.:,]*\s*")
_BY_ID = re.compile(r"(\S+?)#\d+----(.*)")  # the original ABiViRNet's captions.id.en
_FIX = "Write a clip id, a tab and the caption, or give the table a header such as `video,caption`."


def text_rows(text: str, path: Path) -> Iterator[Row]:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip(_DELIMITERS + ' "')]
    try:
        for index, (number, line) in enumerate(lines[:_HEADER_SEARCH_LINES]):
            for delimiter in _DELIMITERS:
                header = Header.of(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
                # A caption may happen to list such words, but then the lines below it are no table.
                is_table = all(delimiter in row for _, row in lines[index + 1 : index + 2])
                if header and is_table and (index == 0 or index + 1 < len(lines)):
                    if index:
                        log.warning(f"{path}: took line {number} as the header, and what is above it as a title.")
                    yield from table_rows(text, path, number, delimiter, header)
                    return
        yield from _plain_rows(lines, path)
    except csv.Error as error:
        raise AbivirnetError(f"{path} cannot be read as a table ({error}). Check its quotes.") from None


def _plain_rows(lines: list[tuple[int, str]], path: Path) -> Iterator[Row]:
    """Splits at the delimiter that most lines have right after the id, or else at the first space."""

    def count(pattern: str) -> int:
        return sum(re.match(pattern, line) is not None for _, line in lines)

    patterns = {"\t": r"\s*[^\t]+\t+\s*\S"} | {mark: rf'\s*("[^"]*"|[^\s,;|]+) ?\{mark}' for mark in ",;|"}
    delimiter = next((mark for mark, pattern in patterns.items() if 2 * count(pattern) > len(lines)), None)
    for number, line in lines:
        place = f"line {number}"
        if by_id := _BY_ID.fullmatch(line.strip()):
            yield Row(place, by_id[1], by_id[2])
            continue
        if delimiter is None:
            clip, *rest = line.split(maxsplit=1) or [""]
            yield Row(place, clip, "".join(rest))
            continue
        cells = _cells(line.rstrip(delimiter + " ").lstrip(" "), delimiter)
        if delimiter not in line and (len(line.split()) > 1 or number == lines[0][0]):
            raise AbivirnetError(f"{path}, {place}: no {delimiter!r} after the id, as on the other lines. {_FIX}")
        if len(cells) > 2 and all(_TIME_OR_NUMBER.fullmatch(cell) for cell in cells[1:-1]) and delimiter == "\t":
            cells = [cells[0], cells[-1]]  # the movie-description sets: the id, times, and the sentence
        if any(map(str.strip, cells[2:])):
            raise AbivirnetError(f"{path}, {place}: more than two cells, and no header to name them. {_FIX}")
        if number == lines[0][0] and plain(cells[0]) in ID_NAMES and not re.search(r"\s", cells[-1].strip()):
            raise AbivirnetError(f"{path}, {place}: the header names no caption column. Call that column `caption`.")
        yield Row(place, cells[0], "".join(cells[1:2]))


def _cells(line: str, delimiter: str) -> list[str]:
    """A spreadsheet quotes whole cells. Any other quote is part of the caption."""
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return line.split(delimiter)
