"""Every format of `abivirnet caption`. Each gives a line for a `(video, caption)` as soon as it arrives."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator

Captions = Iterable[tuple[str, str]]

_FORMULA_STARTS = ("=", "+", "-", "@")


def text_lines(captions: Captions) -> Iterator[str]:
    return (f"{video}\t{caption}" for video, caption in captions)


def json_lines(captions: Captions) -> Iterator[str]:
    return (json.dumps({"video": video, "caption": caption}, ensure_ascii=False) for video, caption in captions)


def csv_lines(captions: Captions) -> Iterator[str]:
    yield "video,caption"
    for video, caption in captions:
        row = io.StringIO()
        csv.writer(row).writerow((_no_formula(video, "./"), _no_formula(caption, "'")))
        yield row.getvalue().removesuffix("\r\n")


def _no_formula(cell: str, prefix: str) -> str:
    return prefix + cell if cell.lstrip().startswith(_FORMULA_STARTS) else cell


CAPTION_FORMATS: dict[str, Callable[[Captions], Iterator[str]]] = {
    "text": text_lines,
    "jsonl": json_lines,
    "csv": csv_lines,
}
