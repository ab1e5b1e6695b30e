"""Every format of `abivirnet caption`. Each gives a line for a caption as soon as it arrives, and reads it back."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from abivirnet.base.messages import AbivirnetError, on_one_line

Row = Mapping[str, Any]  # by column
Columns = Sequence[str]

PLAIN = ("video", "caption")  # a video is its path or its id
OF_THE_CLIP = ("motion", "blank")  # a file that was begun without these goes on without them
_FORMULA_STARTS = ("=", "+", "-", "@")


class CaptionFormat(NamedTuple):
    extensions: tuple[str, ...]
    line: Callable[[Row], str]
    read: Callable[[str, Columns], Row | None]  # None for an empty row. It raises ValueError on others' lines
    head: Callable[[Columns], list[str]] = lambda columns: []
    foot: tuple[str, ...] = ()
    leads: tuple[str, str] = ("", "")  # before the first line, and before each other

    def lines(self, rows: Iterable[Row], columns: Columns = PLAIN) -> Iterator[str]:
        yield from self.head(columns)
        for number, row in enumerate(rows):
            yield self.leads[number > 0] + self.line(row)
        yield from self.foot


class Unclosed(ValueError):
    """A row that may go on in the next line."""


def plain_rows(captions: Iterable[tuple[object, str]]) -> Iterator[Row]:
    return ({"video": video, "caption": caption} for video, caption in captions)


def format_of(path: Path) -> str:
    for name, format in CAPTION_FORMATS.items():
        if path.suffix.lower() in format.extensions:
            return name
    raise AbivirnetError(f"The name {path} does not tell its format. End it with .tsv, .jsonl, .csv or .json.")


def _cells(row: Row) -> list[str]:
    def cell(column: str, value: object) -> str:
        if isinstance(value, bool):
            return column if value else ""
        return f"{value:.3f}" if isinstance(value, float) else str(value)

    return [cell(column, value) for column, value in row.items()]


def _by_column(cells: Sequence[str], columns: Columns) -> Row | None:
    if not "".join(cells).strip():
        return None
    if len(cells) != len(columns):
        raise ValueError(f"has {len(cells)} columns, not {len(columns)}")
    return dict(zip(columns, cells, strict=True))


def _text_line(row: Row) -> str:
    return "\t".join(map(on_one_line, _cells(row)))


def _read_text(line: str, columns: Columns) -> Row | None:
    return _by_column(line.rstrip("\r\n").split("\t"), columns)


def _json_line(row: Row) -> str:
    return json.dumps(row, ensure_ascii=False)


def _read_json(line: str, columns: Columns, video_key: str = "video") -> Row | None:
    """Keys that the user has added are kept."""
    if not line.strip():
        return None
    try:
        record = json.loads(line.removeprefix(","))
    except (ValueError, RecursionError):
        raise ValueError("is not JSON") from None
    if not (isinstance(record, dict) and isinstance(record.get(video_key), (int, str))):
        raise ValueError(f"has no {video_key}")
    record = {"video": record.pop(video_key)} | record
    if lacking := [column for column in columns if column not in record]:
        raise ValueError(f"has no {lacking[0]}")
    return record


def _coco_line(row: Row) -> str:
    return json.dumps({"image_id" if column == "video" else column: value for column, value in row.items()})


def _read_coco(line: str, columns: Columns) -> Row | None:
    return _read_json(line, columns, "image_id")


def _csv_line(row: Row) -> str:
    video, *others = _cells(row)
    line = io.StringIO()
    csv.writer(line).writerow([_no_formula(video, "./"), *(_no_formula(cell, "'") for cell in others)])
    return line.getvalue().removesuffix("\r\n")


def _read_csv(line: str, columns: Columns) -> Row | None:
    try:
        return _by_column(next(csv.reader([line], strict=True)), columns)
    except csv.Error:
        raise Unclosed("has an unclosed quote") from None


def _no_formula(cell: str, prefix: str) -> str:
    return prefix + cell if cell.lstrip().startswith(_FORMULA_STARTS) else cell


CAPTION_FORMATS = {
    "text": CaptionFormat((".tsv", ".txt"), _text_line, _read_text),
    "jsonl": CaptionFormat((".jsonl",), _json_line, _read_json),
    "csv": CaptionFormat((".csv",), _csv_line, _read_csv, lambda columns: [",".join(columns)]),
    # COCO's results: one list. Each comma comes before its entry, so that no line waits for the next.
    "coco": CaptionFormat((".json",), _coco_line, _read_coco, lambda columns: ["["], ("]",), (" ", ",")),
}
BESIDE_VIDEOS = "txt"  # no format of lines, but a file for each video
