"""Every layout of captions. A document is read by the first that it matches."""

from collections.abc import Iterator
from typing import Protocol

from abivirnet.data.captions import activitynet, coco, msrvtt, original, plain_text, records, spreadsheet, subtitles
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.rows import Row


class Layout(Protocol):
    """A module with these two functions."""

    def matches(self, document: Document) -> bool:
        """Whether the document is in this layout."""

    def rows(self, document: Document) -> Iterator[Row]:
        """A row for each caption."""


LAYOUTS: tuple[Layout, ...] = (original, subtitles, msrvtt, coco, activitynet, records, spreadsheet, plain_text)
