"""Every layout of captions, by its name in CAPTION_FORMAT. A document is read by the first that it matches."""

from collections.abc import Iterator
from typing import Protocol

from abivirnet.data.captions.documents import Document, Kind
from abivirnet.data.captions.layouts import (
    activitynet,
    beside,
    chat,
    coco,
    msrvtt,
    mvad,
    original,
    paragraphs,
    plain_text,
    records,
    spreadsheet,
    subtitles,
    two_lists,
    youcook2,
)
from abivirnet.data.captions.rows import Row


class Layout(Protocol):
    """A module with these two functions."""

    def matches(self, document: Document) -> bool:
        """Whether the document is in this layout."""

    def rows(self, document: Document) -> Iterator[Row]:
        """A row for each caption."""


LAYOUTS: dict[str, tuple[Kind, Layout]] = {
    "original": ("folder", original),
    "beside": ("folder", beside),
    "paragraphs": ("folder", paragraphs),
    "lists": ("pair", two_lists),
    "mvad": ("text", mvad),
    "subtitles": ("text", subtitles),
    "table": ("text", spreadsheet),
    "text": ("text", plain_text),
    "msrvtt": ("json", msrvtt),
    "coco": ("json", coco),
    "youcook2": ("json", youcook2),
    "chat": ("json", chat),
    "activitynet": ("json", activitynet),
    "json": ("json", records),
}
_EXTENSIONS = {"csv": "table", "tsv": "table", "jsonl": "json", "srt": "subtitles", "vtt": "subtitles"}


def layout_name(name: str) -> str:
    """A file's extension serves too."""
    name = _EXTENSIONS.get(name.lower(), name.lower())
    if name not in LAYOUTS:
        raise ValueError(f"Use one of {', '.join(LAYOUTS)}")
    return name
