"""YouCook2's JSON: a `database` of videos, each with its `subset` and its `annotations` of segments."""

from collections.abc import Iterator

from abivirnet.base.messages import AbivirnetError
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.layouts.records import as_span, record_rows
from abivirnet.data.captions.rows import Row


def matches(document: Document) -> bool:
    return isinstance(document.value, dict) and isinstance(document.value.get("database"), dict)


def rows(document: Document) -> Iterator[Row]:
    for video, entry in document.value["database"].items():
        place = f"clip {video}"
        try:
            about = {"video_id": video, "split": entry.get("subset"), "caption": ""}  # its test split has no sentences
            segments = [about | {"caption": one.get("sentence")} | one for one in entry.get("annotations") or [{}]]
        except (AttributeError, TypeError):
            raise AbivirnetError(
                f'{document.path}, {place}: give it "annotations", each with a "segment" and a "sentence".'
            ) from None
        for segment in segments:
            if "segment" in segment:
                segment["start"], segment["end"] = as_span(segment["segment"], f"{document.path}, {place}")
            yield from record_rows(segment, document, place)
