"""Every format of `abivirnet caption`. Each gives a line for a caption as soon as it arrives."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

Captions = Iterable[tuple[Any, ...]]  # each has the first two or more of the columns

_COLUMNS = ("video", "caption", "confidence", "doubtful")  # a video is its path or its id
_FORMULA_STARTS = ("=", "+", "-", "@")


def text_lines(captions: Captions) -> Iterator[str]:
    return ("\t".join([str(video), caption, *_in_words(rating)]) for video, caption, *rating in captions)


def json_lines(captions: Captions) -> Iterator[str]:
    return (json.dumps(dict(zip(_COLUMNS, row, strict=False)), ensure_ascii=False) for row in captions)


def csv_lines(captions: Captions) -> Iterator[str]:
    rows = iter(captions)
    first = list(islice(rows, 1))
    yield ",".join(_COLUMNS[: len(first[0]) if first else 2])
    for video, caption, *rating in chain(first, rows):
        row = io.StringIO()
        csv.writer(row).writerow((_no_formula(str(video), "./"), _no_formula(caption, "'"), *_in_words(rating)))
        yield row.getvalue().removesuffix("\r\n")


def coco_lines(captions: Captions) -> Iterator[str]:
    """COCO's results: one list. Each comma comes before its entry, so that no line waits for the next."""
    yield "["
    for number, row in enumerate(captions):
        yield ("," if number else " ") + json.dumps(dict(zip(("image_id", *_COLUMNS[1:]), row, strict=False)))
    yield "]"


def _in_words(rating: list[Any]) -> list[str]:
    return [f"{rating[0]:.3f}", "doubtful" if rating[1] else ""] if rating else []


def _no_formula(cell: str, prefix: str) -> str:
    return prefix + cell if cell.lstrip().startswith(_FORMULA_STARTS) else cell


CAPTION_FORMATS: dict[str, Callable[[Captions], Iterator[str]]] = {
    "text": text_lines,
    "jsonl": json_lines,
    "csv": csv_lines,
    "coco": coco_lines,
}
