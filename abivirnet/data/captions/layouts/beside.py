"""A folder with a `.txt` file for each video, of the same name. Each line is a caption."""

from collections.abc import Iterator

from abivirnet._files import read_text
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.rows import Row
from abivirnet.data.clip_ids import list_files


def matches(document: Document) -> bool:
    return bool(list_files(document.path, {".txt"}))


def rows(document: Document) -> Iterator[Row]:
    for path in list_files(document.path, {".txt"}):
        name = path.relative_to(document.path)
        lines = [line for line in read_text(path).split("\n") if line.strip()]
        yield from (Row(name.as_posix(), name.with_suffix("").as_posix(), line) for line in lines or [""])
