"""Every format of `abivirnet caption`. Each gives a line for a caption as soon as it arrives, and reads it back."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from abivirnet._messages import on_one_line

Row = Sequence[Any]  # the first two or more of the columns

_COLUMNS = ("video", "caption", "confidence", "doubtful")  # a video is its path or its id
_FORMULA_STARTS = ("=", "+", "-", "@")


class CaptionFormat(NamedTuple):
    extensions: tuple[str, ...]
    line: Callable[[Row], str]
    read: Callable[[str], Iterable[Row]]  # from such lines. It raises ValueError on others
    head: Callable[[int], list[str]] = lambda columns: []
    foot: tuple[str, ...] = ()
    leads: tuple[str, str] = ("", "")  # before the first line, and before each other

    def lines(self, rows: Iterable[Row], columns: int = 2) -> Iterator[str]:
        yield from self.head(columns)
        for number, row in enumerate(rows):
            yield self.leads[number > 0] + self.line(row)
        yield from self.foot


def _text_line(row: Row) -> str:
    video, caption, *rating = row
    return "\t".join([on_one_line(str(video)), caption, *_in_words(rating)])


def _read_text(text: str) -> Iterator[Row]:
    return (line.split("\t") for line in text.split("\n") if line.strip())


def _json_line(row: Row) -> str:
    return json.dumps(dict(zip(_COLUMNS, row, strict=False)), ensure_ascii=False)


def _coco_line(row: Row) -> str:
    return json.dumps(dict(zip(("image_id", *_COLUMNS[1:]), row, strict=False)))


def _read_json(first_column: str) -> Callable[[str], Iterator[Row]]:
    def read(text: str) -> Iterator[Row]:
        for record in (json.loads(line.removeprefix(",")) for line in text.split("\n") if line.strip()):
            if not isinstance(record, dict) or list(record) != [first_column, *_COLUMNS[1 : len(record)]]:
                raise ValueError(record)
            yield list(record.values())

    return read


def _csv_line(row: Row) -> str:
    video, caption, *rating = row
    line = io.StringIO()
    csv.writer(line).writerow((_no_formula(str(video), "./"), _no_formula(caption, "'"), *_in_words(rating)))
    return line.getvalue().removesuffix("\r\n")


def _read_csv(text: str) -> list[Row]:
    try:
        return [row for row in csv.reader(io.StringIO(text, newline=""), strict=True) if "".join(row).strip()]
    except csv.Error as error:
        raise ValueError(error) from None


def _in_words(rating: list[Any]) -> list[str]:
    return [f"{rating[0]:.3f}", "doubtful" if rating[1] else ""] if rating else []


def _no_formula(cell: str, prefix: str) -> str:
    return prefix + cell if cell.lstrip().startswith(_FORMULA_STARTS) else cell


CAPTION_FORMATS = {
    "text": CaptionFormat((".tsv", ".txt"), _text_line, _read_text),
    "jsonl": CaptionFormat((".jsonl",), _json_line, _read_json("video")),
    "csv": CaptionFormat((".csv",), _csv_line, _read_csv, lambda columns: [",".join(_COLUMNS[:columns])]),
    # COCO's results: one list. Each comma comes before its entry, so that no line waits for the next.
    "coco": CaptionFormat((".json",), _coco_line, _read_json("image_id"), lambda columns: ["["], ("]",), (" ", ",")),
}
BESIDE_VIDEOS = "txt"  # no format of lines, but a file for each video

text_lines = CAPTION_FORMATS["text"].lines
