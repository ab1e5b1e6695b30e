"""Captions as `id<TAB or SPACE>caption` lines, or as two columns with no header."""

import csv
import re
from collections.abc import Iterator

from abivirnet._messages import AbivirnetError
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.rows import ID_NAMES, Row, plain
from abivirnet.data.captions.spreadsheet import filled_lines

_TIME_OR_NUMBER = re.compile(r"\s*\d[\d.:,]*\s*")
_BY_ID = re.compile(r"(\S+?)#\d+----(.*)")  # the original ABiViRNet's captions.id.en
_FIX = "Write a clip id, a tab and the caption, or give the table a header such as `video,caption`."


def matches(document: Document) -> bool:
    return document.text is not None


def rows(document: Document) -> Iterator[Row]:
    """Splits at the delimiter that most lines have right after the id, or else at the first space."""
    path = document.path
    lines = list(filled_lines(document))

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
