"""Every format of `abivirnet caption`. Each gives a line for a `(video, caption)` as soon as it arrives."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator

Captions = Iterable[tuple[int | str, str]]  # a video's path or its id, and a caption

_FORMULA_STARTS = ("=", "+", "-", "@")


def text_lines(captions: Captions) -> Iterator[str]:
    return (f"{video}\t{caption}" for video, caption in captions)


def json_lines(captions: Captions) -> Iterator[str]:
    return (json.dumps({"video": video, "caption": caption}, ensure_ascii=False) for video, caption in captions)


def csv_lines(captions: Captions) -> Iterator[str]:
    yield "video,caption"
    for video, caption in captions:
        row = io.StringIO()
        csv.writer(row).writerow((_no_formula(str(video), "./"), _no_formula(caption, "'")))
        yield row.getvalue().removesuffix("\r\n")


def coco_lines(captions: Captions) -> Iterator[str]:
    """COCO's results: one list. Each comma comes before its entry, so that no line waits for the next."""
    yield "["
    for number, (video, caption) in enumerate(captions):
        yield ("," if number else " ") + json.dumps({"image_id": video, "caption": caption})
    yield "]"


def _no_formula(cell: str, prefix: str) -> str:
    return prefix + cell if cell.lstrip().startswith(_FORMULA_STARTS) else cell


CAPTION_FORMATS: dict[str, Callable[[Captions], Iterator[str]]] = {
    "text": text_lines,
    "jsonl": json_lines,
    "csv": csv_lines,
    "coco": coco_lines,
}
