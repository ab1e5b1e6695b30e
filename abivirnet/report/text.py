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
            csv.writer(row).writerow(
                (f"./{video}" if _is_formula(video) else video, "'" * _is_formula(caption) + caption)
            )
            yield row.getvalue().removesuffix("\r\n")
        else:
            yield f"{video}\t{caption}"


def _is_formula(cell: str) -> bool:
    return cell.lstrip().startswith(("=", "+", "-", "@"))


def score_lines(scores: Mapping[str, float]) -> Iterator[str]:
    width = max(map(len, scores))
    return (f"{name:<{width}}  {value:7.2f}" for name, value in scores.items())
