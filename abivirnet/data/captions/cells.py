"""The lines of a text file, and the cells of a table."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from abivirnet.base.messages import AbivirnetError
from abivirnet.data.captions.documents import Document

DELIMITERS = "\t,;|"

_TAB_CELL = re.compile(r'(?: *+"(?P<quoted>(?:[^"]++|"")*+)" *+|(?P<bare>[^\t\n]*+))(?P<end>[\t\n]|\Z)')


def filled_lines(document: Document) -> Iterator[tuple[int, str]]:
    """The lines that hold more than empty cells, with their numbers."""
    lines = enumerate((document.text or "").split("\n"), 1)
    return ((number, line) for number, line in lines if line.strip(DELIMITERS + ' "'))


def table_rows(document: Document, delimiter: str, skipped_lines: int = 0) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with the line that it starts on."""
    lines = islice(io.StringIO(document.text), skipped_lines, None)
    if delimiter == "\t":
        rows = _tab_rows("".join(lines), document, skipped_lines + 1)
    else:
        rows = _csv_rows(lines, delimiter, document, skipped_lines + 1)
    return ((number, list(map(str.strip, cells))) for number, cells in rows if any(map(str.strip, cells)))


def _csv_rows(lines: Iterator[str], delimiter: str, document: Document, first: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = first
    try:
        for cells in reader:
            yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        raise AbivirnetError(
            f"{document.path}, line {number}: cannot be read as a table ({error}). "
            "Put quotes around the whole cell, and double those inside it."
        ) from None


def _tab_rows(text: str, document: Document, first: int) -> Iterator[tuple[int, list[str]]]:
    """Most programs quote nothing between tabs, so quotes are text unless they are needed or fill a column."""
    quoted_for: dict[int, str] = {}  # by column, where it has bare cells
    for _, cells in _tab_cells(text, first):
        for column, cell in enumerate(cells):
            if "," in (cell["bare"] or ""):
                quoted_for[column] = '"\t\n'
            elif (cell["bare"] or "").strip():
                quoted_for.setdefault(column, '"\t\n,')  # a spreadsheet also quotes a comma between tabs
    for number, cells in _tab_cells(text, first):
        if any("\n" in cell[0][:-1] and "\t" in cell[0][:-1] for cell in cells):
            raise AbivirnetError(f"{document.path}, line {number}: a quote here swallows the next rows. Close it.")
        yield number, [_text_of(cell, quoted_for.get(column)) for column, cell in enumerate(cells)]


def _tab_cells(text: str, number: int) -> Iterator[tuple[int, list[re.Match[str]]]]:
    row = []
    for cell in _TAB_CELL.finditer(text):
        row.append(cell)
        if cell["end"] != "\t":
            yield number, row
            number += sum(one[0].count("\n") for one in row)
            row = []


def _text_of(cell: re.Match[str], quoted_for: str | None) -> str:
    quoted = cell["quoted"]
    if quoted is None:
        return cell["bare"]
    if quoted and quoted_for and not any(mark in quoted for mark in quoted_for):
        return f'"{quoted}"'
    return quoted.replace('""', '"')
