"""Captions into files as they come, so that the same command after a kill has only the rest to do."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path

from abivirnet._files import locked, write_text, writing
from abivirnet._messages import AbivirnetError, log
from abivirnet.report.caption_formats import CAPTION_FORMATS, CaptionFormat, Row

_ENCODING = "utf-8", "surrogateescape"  # a file's name need not be text
_PLACEHOLDER = "\ue000"  # for a caption, to show how a video's line begins
_LONE_RETURN = re.compile("\r(?!\n)")  # how some spreadsheets on a Mac end a line


def file_beside(video: str) -> Path:
    path = Path(video)
    return path.absolute().with_name(f"{path.resolve().name}.txt") if path.is_dir() else path.with_suffix(".txt")


def write_beside(video: str, captions: Sequence[str]) -> Path | None:
    """Returns the file, unless one was already there."""
    path = file_beside(video)
    if os.path.lexists(path):
        log.warning(f"{path} is already there, so the caption of {video} was not written: {captions[0]}")
        return None
    try:
        write_text(path, "".join(f"{caption}\n" for caption in captions))
    except OSError as error:
        log.error(f"Cannot write {path}: {error.strerror}. Skipped.")
        return None
    return path


def format_of(path: Path) -> str:
    for name, format in CAPTION_FORMATS.items():
        if path.suffix.lower() in format.extensions:
            return name
    raise AbivirnetError(f"The name {path} does not tell its format. End it with .tsv, .jsonl, .csv or .json.")


def _begins_with(text: str, start: str) -> bool:
    """By bytes, since a cut may fall inside a letter."""
    return text.encode(*_ENCODING).startswith(start.encode(*_ENCODING))


class CaptionFile:
    """One that is only ever added to. `names` are of the videos that this command may add."""

    def __init__(self, path: Path, format: CaptionFormat, columns: int, names: Iterable[object]) -> None:
        self._path = path
        self._format = format
        self._columns = columns
        text = path.read_bytes().decode(*_ENCODING) if path.exists() else ""
        self._kept, self._unended = self._split(_LONE_RETURN.sub("\n", text), names)
        self._written = {row[0] for row in self._rows(self._kept)}

    def __contains__(self, name: object) -> bool:
        (row,) = self._format.read(self._line_of(name))
        return row[0] in self._written

    def add(self, videos: Iterable[Sequence[Row]]) -> None:
        """Each video's rows go in one write."""
        videos = iter(videos)
        first = list(islice(videos, 1))  # so that a model which fails to load leaves the file as it was
        is_corrected = self._ends_in_a_correction(first[0][0] if first else None)
        if is_corrected:
            self._kept += self._unended
            self._written = {row[0] for row in self._rows(self._kept)}
        elif self._unended:
            shown = self._unended.encode(*_ENCODING).decode(errors="replace")  # it may end in half a letter
            log.warning(f"The last line of {self._path} was cut short, and is dropped. It was: {shown}")
        is_later = bool(self._written)
        with writing(self._path), self._path.open("ab", buffering=0) as file:

            def write(lines: Iterable[str]) -> None:
                remaining = "".join(f"{line}\n" for line in lines).encode(*_ENCODING)
                while remaining:  # a full disk takes a part, and refuses only the next write
                    remaining = remaining[file.write(remaining) :]

            file.truncate(len(self._kept.encode(*_ENCODING)))
            if is_corrected:
                write([""])
            write([] if self._kept else self._format.head(self._columns))
            for rows in (rows for rows in chain(first, videos) if rows[0][0] not in self):
                leads = [self._format.leads[is_later or number > 0] for number in range(len(rows))]
                write(lead + self._format.line(row) for lead, row in zip(leads, rows, strict=True))
                is_later = True
            write(self._format.foot)

    def _ends_in_a_correction(self, next_row: Row | None) -> bool:
        """Some editors leave off the last line end. A line that was cut short is the start of the next one."""
        try:
            is_a_row = len(self._rows(self._kept + self._unended)) > len(self._rows(self._kept))
        except AbivirnetError:
            return False
        next_line = self._format.leads[bool(self._written)] + self._format.line(next_row) if next_row else ""
        return is_a_row and not _begins_with(next_line, self._unended)

    def _line_of(self, name: object) -> str:
        return _LONE_RETURN.sub("\n", self._format.line([name, _PLACEHOLDER, 0.0, False][: self._columns]))

    def _split(self, text: str, names: Iterable[object]) -> tuple[str, str]:
        """Its whole lines, less any foot, and a last one that has no end."""
        for foot in self._format.foot:
            if text.rstrip().endswith(f"\n{foot}"):
                return text.rstrip().removesuffix(foot), ""
        whole, line_end, rest = text.rpartition("\n")
        starts = (self._line_of(name).replace(ascii(_PLACEHOLDER)[1:-1], _PLACEHOLDER) for name in names)
        starts = (lead + start.partition(_PLACEHOLDER)[0] for start in starts for lead in self._format.leads)
        known = [*self._format.head(self._columns), *starts] if rest else []
        if rest and not any(_begins_with(rest, start) or _begins_with(start, rest) for start in known):
            self._rows(text)  # raises, unless it is a row of some other video
        return whole + line_end, rest

    def _rows(self, text: str) -> list[Row]:
        body = text.removeprefix("\ufeff")
        for head in self._format.head(self._columns) if body else ():
            first, _, body = body.lstrip().partition("\n")
            if re.sub(r'[\s"]', "", first).lower() != head:
                raise self._not_ours(f"its first line is {first[:80].strip()!r}, not {head!r}")
        try:
            rows = list(self._format.read(body))
        except (ValueError, RecursionError):
            raise self._not_ours("a line has an unclosed quote, other keys or another format") from None
        for number, row in enumerate(rows, 1):
            if len(row) != self._columns:
                raise self._not_ours(f"row {number} has {len(row)} columns, not {self._columns}")
            if not isinstance(row[0], (int, str)):
                raise self._not_ours(f"row {number} does not begin with a video's name")
        return rows

    def _not_ours(self, cause: str) -> AbivirnetError:
        fix = "Mend that, use the --format and --min-confidence that began it, or choose another --output."
        return AbivirnetError(f"{self._path} is not as this command writes it: {cause}. {fix}")


@contextmanager
def caption_file(path: Path, format: str, columns: int, names: Iterable[object]) -> Iterator[CaptionFile]:
    if path.exists() and not path.is_file():
        raise AbivirnetError(f"{path} is not a plain file. Name one, such as captions.csv.")
    refusal = f"Another process is writing {path}. Wait, or choose another --output."
    with locked(lock := path.with_name(f".{path.name}.lock"), refusal):
        try:
            yield CaptionFile(path, CAPTION_FORMATS[format], columns, names)
        finally:
            with suppress(OSError):  # Windows does not delete an open file
                lock.unlink()
