"""Captions as `id<TAB or SPACE>caption` lines, or as two columns with no header."""

import csv
import re
from collections.abc import Iterator
from itertools import dropwhile

from abivirnet.base.messages import AbivirnetError, log
from abivirnet.data.captions.cells import filled_lines, table_rows
from abivirnet.data.captions.columns import CAPTION_NAMES, ID_NAMES, NAME_THEM
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.names import plain
from abivirnet.data.captions.rows import Row
from abivirnet.data.captions.times import read_span
from abivirnet.data.clip_ids import MEDIA_EXTENSIONS

_COMMENT = re.compile(r"#+( |$)")  # as at the top of MSVD's AllVideoDescriptions.txt
_TIME_OR_NUMBER = re.compile(r"\s*\d[\d.:,]*\s*")
_BY_ID = re.compile(r"(\S+?)#\d+----(.*)")  # the original ABiViRNet's captions.id.en
_CHARADES_STA = re.compile(r"(\S+) ([\d.]+) ([\d.]+)##(.*)")
_FILE_NAME = rf"(?i:[^\t,;|]{{1,255}}?(?:{'|'.join(map(re.escape, sorted(MEDIA_EXTENSIONS)))}))"
_AFTER_FILE_NAME = re.compile(rf"\s*+({_FILE_NAME})(?: ++(.*)|$)")
_FIX = "Write a clip id, a tab and the caption, or give the table a header such as `video,caption`."

Lines = list[tuple[int, str]]


def matches(document: Document) -> bool:
    return not document.hints.columns


def rows(document: Document) -> Iterator[Row]:
    lines = list(dropwhile(lambda line: _COMMENT.match(line[1]), filled_lines(document)))
    is_by_id = _is_usual([_BY_ID.fullmatch(line.strip()) or _CHARADES_STA.fullmatch(line.strip()) for _, line in lines])
    delimiter = None if is_by_id else _delimiter(lines, document)
    found = _split_at_spaces(lines, document) if delimiter is None else _split_at(delimiter, lines, document)
    return _without_header(list(found), document)


def _is_usual(results: list[object]) -> bool:
    return 2 * sum(map(bool, results)) > len(results)


def _delimiter(lines: Lines, document: Document) -> str | None:
    """The one that most lines have right after the id. An id may hold spaces if it is seen to be a file's name."""
    patterns = {"\t": r"\s*+[^\t]++\t\s*+\S"}
    patterns |= {mark: rf'\s*+("[^"]*+"|[^\s,;|]++|{_FILE_NAME}) ?\{mark}' for mark in ",;|"}
    for mark, pattern in patterns.items():
        if _is_usual([re.match(pattern, line) for _, line in lines]):
            return mark

    def known(mark: str | None) -> int:
        return sum(document.hints.is_clip(cells[0]) for _, line in lines if len(cells := line.split(mark, 1)) > 1)

    return max((None, ",", ";", "|"), key=known)


def _split_at_spaces(lines: Lines, document: Document) -> Iterator[Row]:
    has_file_names = _is_usual([_AFTER_FILE_NAME.fullmatch(line) for _, line in lines])
    for number, line in lines:
        place = f"line {number}"
        if by_id := _BY_ID.fullmatch(line.strip()):
            yield Row(place, by_id[1], by_id[2])
        elif timed := _CHARADES_STA.fullmatch(line.strip()):
            yield Row(place, timed[1], timed[4], span=read_span(timed[2], timed[3], f"{document.path}, {place}"))
        elif has_file_names and (named := _AFTER_FILE_NAME.fullmatch(line)):
            yield Row(place, named[1], named[2] or "")
        else:
            clip, *rest = line.split(maxsplit=1) or [""]
            yield Row(place, clip, "".join(rest))


def _split_at(delimiter: str, lines: Lines, document: Document) -> Iterator[Row]:
    if delimiter == "\t":
        table = table_rows(document, delimiter)
    else:
        table = ((number, _cells(line.lstrip(" "), delimiter)) for number, line in lines)
    for number, cells in table:
        where = f"{document.path}, line {number}"
        if len(cells) == 1 and (len(cells[0].split()) > 1 or number == lines[0][0]):
            raise AbivirnetError(f"{where}: no {delimiter!r} after the id, as on the other lines. {_FIX}")
        while len(cells) > 1 and not cells[-1].strip():
            cells.pop()
        if len(cells) > 2 and all(_TIME_OR_NUMBER.fullmatch(cell) for cell in cells[1:-1]) and delimiter == "\t":
            cells = [cells[0], cells[-1]]  # the movie-description sets: the id, times, and the sentence
        if len(cells) > 2:
            raise AbivirnetError(
                f"{where}: more than two cells, and no header with known names for the id and the caption. "
                f"{NAME_THEM if number == lines[0][0] else _FIX}"
            )
        yield Row(f"line {number}", cells[0], "".join(cells[1:]))


def _cells(line: str, delimiter: str) -> list[str]:
    """A spreadsheet quotes whole cells. Any other quote is part of the caption."""
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return line.split(delimiter)


def _without_header(found: list[Row], document: Document) -> Iterator[Row]:
    """A first row that names no clip, and reads as two names, is a header."""
    is_clip = document.hints.is_clip
    if len(found) < 2 or is_clip(found[0].clip):
        return iter(found)
    first, *rest = found
    is_one_word = len(first.caption.split()) == 1
    others_are_clips = any(is_clip(row.clip) for row in rest)
    if plain(first.clip) in ID_NAMES and plain(first.caption) not in CAPTION_NAMES:
        if is_one_word or others_are_clips:
            raise AbivirnetError(
                f"{document.path}, {first.place}: the header names no caption column. "
                f'Call it `caption`, or set CAPTION_COLUMNS = {{"caption": "{first.caption.strip()}"}}.'
            )
    elif plain(first.clip) in ID_NAMES or (is_one_word and others_are_clips and first.clip.isalpha()):
        log.info(f"{document.path}: took {first.place} as a header.")
        return iter(rest)
    return iter(found)
