"""A file of captions read back, with each row's text as it was saved, so that the user's rows are kept to the byte."""

import io
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from abivirnet.base.messages import AbivirnetError
from abivirnet.report.caption_formats import OF_THE_CLIP, CaptionFormat, Columns, Row, Unclosed

ENCODING = "utf-8", "surrogateescape"  # a file's name need not be text
_MOST_LINES_A_ROW = 100  # an unclosed quote would otherwise have the whole file read again at each line


class Entry(NamedTuple):
    text: str
    row: Row | None  # None for the head, and for an empty row


class StoredRows(NamedTuple):
    entries: list[Entry]  # less any foot
    rest: str  # a last line that has no end, and is no row either

    def text(self, format: CaptionFormat, without: Collection[object] = ()) -> str:
        """The file without the rows of these videos, ready to add to."""
        kept = [entry for entry in self.entries if not (entry.row and entry.row["video"] in without)]
        texts = [entry.text for entry in kept]
        first = next((place for place, entry in enumerate(kept) if entry.row), None)
        if first is not None and format.leads[1] and texts[first].startswith(format.leads[1]):
            texts[first] = format.leads[0] + texts[first].removeprefix(format.leads[1])
        text = "".join(texts)
        return f"{text}\n" if text and not text.endswith(("\r", "\n")) else text


def read_rows(path: Path, format: CaptionFormat, columns: Columns) -> StoredRows:
    text = path.read_bytes().decode(*ENCODING) if path.exists() else ""
    for foot in format.foot:
        if text.rstrip().endswith(f"\n{foot}"):
            text = text.rstrip().removesuffix(foot)
    entries = list(_entries(path, text, format, columns))
    if entries and not entries[-1].text.strip(" "):  # the lead of a row that was cut short
        entries.pop()
    return StoredRows(entries, text[sum(len(entry.text) for entry in entries) :])


def columns_of(path: Path, format: CaptionFormat, columns: Columns) -> Columns:
    """These, less those of the clip if the file was begun without them."""
    fewer = [column for column in columns if column not in OF_THE_CLIP]
    is_without = path.is_file() and _begins_with(path, format, fewer) and not _begins_with(path, format, columns)
    return fewer if is_without else columns


def _begins_with(path: Path, format: CaptionFormat, columns: Columns) -> bool:
    entries = _entries(path, path.read_bytes().decode(*ENCODING), format, columns)
    try:
        return any(entry.text.strip("\ufeff \r\n") for entry in entries)
    except AbivirnetError:
        return False


def not_ours(path: Path, cause: str) -> AbivirnetError:
    fix = "Mend that, use the flags that began it, choose another --output, or add --overwrite to lose all its rows."
    return AbivirnetError(f"{path} is not as this command writes it: {cause}. {fix}")


def _entries(path: Path, text: str, format: CaptionFormat, columns: Columns) -> Iterator[Entry]:
    heads = format.head(columns)
    pending: list[str] = []
    for number, line in enumerate(io.StringIO(text, newline=""), 1):
        saved = "".join([*pending, line])
        bare = saved.removeprefix("\ufeff")
        try:
            row = None
            if heads and bare.strip():
                _check_head(bare, heads.pop())
            elif not heads:
                row = format.read(bare, columns)
        except ValueError as error:
            if isinstance(error, Unclosed) and len(pending) < _MOST_LINES_A_ROW:
                pending.append(line)
            elif line.endswith(("\r", "\n")):
                raise not_ours(path, f"line {number - len(pending)} {error}") from None
        else:
            pending = []
            yield Entry(saved, row)
    if pending and text.endswith(("\r", "\n")):
        raise not_ours(path, f"line {number - len(pending) + 1} has an unclosed quote")


def _check_head(line: str, head: str) -> None:
    if re.sub(r'[\s"]', "", line).lower() != head:
        raise ValueError(f"is {line[:80].strip()!r}, not {head!r}")
