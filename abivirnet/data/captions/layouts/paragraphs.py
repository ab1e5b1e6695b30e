"""A folder with a `.txt` file for each video, of the same name. The whole file is one caption."""

from collections.abc import Iterator

from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.layouts import beside
from abivirnet.data.captions.prose import as_one_caption
from abivirnet.data.captions.rows import Row


def matches(document: Document) -> bool:
    return document.hints.layout == "paragraphs" and beside.matches(document)


def rows(document: Document) -> Iterator[Row]:
    for name, text in beside.read_texts(document).items():
        yield Row(name, beside.clip_of(name), as_one_caption(text))
