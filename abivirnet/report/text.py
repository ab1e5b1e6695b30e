"""Captions and scores as lines of text."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping

CAPTION_FORMATS = ("text", "jsonl", "csv")


def caption_lines(captions: Iterable[tuple[str, str]], layout: str = "text") -> Iterator[str]:
    """A line for each `(video, caption)`, as soon as it arrives."""
    if layout == "csv":
        yield "video,caption"
    for video, caption in captions:
        if layout == "jsonl":
            yield json.dumps({"video": video, "caption": caption}, ensure_ascii=False)
        elif layout == "csv":
            row = io.StringIO()
            csv.writer(row).writerow(map(_never_a_formula, (video, caption)))
            yield row.getvalue().removesuffix("\r\n")
        else:
            yield f"{video}\t{caption}"


def _never_a_formula(cell: str) -> str:
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def score_lines(scores: Mapping[str, float]) -> Iterator[str]:
    width = max(map(len, scores))
    return (f"{name:<{width}}  {value:7.2f}" for name, value in scores.items())
