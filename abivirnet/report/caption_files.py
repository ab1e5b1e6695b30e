"""Captions into one file as they come, so that the same command does only what is missing or outdated."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any
from unicodedata import normalize

from abivirnet.base.files import atomic_write, digest, locked, place_of, writing
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.base.outputs import Receipt, add_receipt, check_replaceable, read_receipts
from abivirnet.report.caption_formats import CAPTION_FORMATS, CaptionFormat, Columns, Row
from abivirnet.report.origins import Origin, Standing
from abivirnet.report.stored_rows import ENCODING, StoredRows, columns_of, not_ours, read_rows

_UNDECODED = re.compile("[\udc80-\udcff]")
_MEASURES = ("confidence", "motion")  # a spreadsheet rounds these as it saves, which is no edit


class CaptionFile:
    """Each video's rows are an output of their own: the user's stay, and ours are made again when outdated."""

    def __init__(self, path: Path, format: CaptionFormat, columns: Columns, overwrite: bool) -> None:
        self._path = path
        self._format = format
        self.columns = columns_of(path, format, columns)
        self._overwrite = overwrite
        self._as_read = self._content()
        self._stored = _read(path, format, self.columns, overwrite)
        self._rows = _by_video(entry.row for entry in self._stored.entries if entry.row)
        self._receipts = _by_video(read_receipts(path))
        self._due: dict[Origin, object] = {}
        self._check_encoding()

    def names_by_path(self, origins: Mapping[Origin, str]) -> dict[Origin, object]:
        """Each path as it was typed, unless the file has that video by another, or another video by that one."""
        folder = self._path.parent
        places = {name: _place_named(str(name)) for name in self._rows}
        for name, receipts in self._receipts.items():
            if name in self._rows and (place := place_of(folder / receipts[-1]["place"])).exists():
                places[name] = place
        known = {place: name for name, place in places.items()}
        names: dict[Origin, object] = {}
        for origin, typed in origins.items():
            place = place_of(origin.video)
            is_taken = self._as_stored(typed) in places and places[self._as_stored(typed)] != place
            names[origin] = known.get(place, str(place) if is_taken else typed)
        return names

    def plan(self, names: Mapping[Origin, object]) -> list[Origin]:
        """Those of these videos that are to be captioned."""
        standings = {origin: self._standing(origin, self._as_stored(name)) for origin, name in names.items()}
        self._due = {origin: names[origin] for origin in names if standings[origin] is Standing.DUE}
        if self._rows:
            done = len(names) - len(self._due)
            users = list(standings.values()).count(Standing.USERS)
            kept = f" ({users:,} with captions of yours)" if users else ""
            log.info(f"{done:,} video(s) are already in {self._path}{kept}, {len(self._due):,} to do.")
        return list(self._due)

    def add(self, captioned: Iterable[tuple[Origin, Sequence[Row]]]) -> None:
        """Takes each video's rows, less their first column. They go in one write. It may have none."""
        results = ((origin, self._lines(origin, rows)) for origin, rows in captioned if origin in self._due)
        first = dict(islice(results, 1))  # so that a model which fails to load leaves the file as it was
        if self._due and not first:
            return
        self._check_last_line(*first.values())
        outdated = set(map(self._as_stored, self._due.values()))
        self._start_with(self._stored.text(self._format, without=outdated))
        is_later = bool(self._rows.keys() - outdated)
        for origin, lines in chain(first.items(), results):
            if not lines:
                continue
            add_receipt(self._path, self._receipt(origin, lines))
            self._append(self._format.leads[is_later or number > 0] + line for number, line in enumerate(lines))
            is_later = True
        self._append(self._format.foot)

    def _lines(self, origin: Origin, rows: Sequence[Row]) -> list[str]:
        return [self._format.line({"video": self._due[origin], **row}) for row in rows]

    def _standing(self, origin: Origin, name: object) -> Standing:
        if self._overwrite or name not in self._rows:
            return Standing.DUE
        what = f"The row of {name} in {self._path}"
        return origin.standing(what, _hash(self._rows[name]), self._receipts.get(name, [])[-1:])

    def _receipt(self, origin: Origin, lines: Sequence[str]) -> Receipt:
        rows = [row for line in lines if (row := self._format.read(line, self.columns))]
        place = place_of(origin.video)
        folder = self._path.parent.resolve()
        relative = os.path.relpath(place, folder) if place.drive == folder.drive else str(place)
        return {"video": rows[0]["video"], "place": relative, "written": _hash(rows), **origin.receipt()}

    def _start_with(self, text: str) -> None:
        if self._content() != self._as_read:
            raise AbivirnetError(f"{self._path} was changed while this command ran. Run it again.")
        if not text.strip("\ufeff \r\n"):
            text = "".join(f"{line}\n" for line in self._format.head(self.columns))
        if text.encode(*ENCODING) != self._as_read:
            with atomic_write(self._path) as scratch:
                scratch.write_bytes(text.encode(*ENCODING))

    def _append(self, lines: Iterable[str]) -> None:
        """Opens the file afresh, since an editor may have put another in its place. A full disk leaves no half row."""
        remaining = "".join(f"{line}\n" for line in lines).encode(*ENCODING)
        with writing(self._path), self._path.open("ab", buffering=0) as file:
            size = file.tell()
            try:
                while remaining:  # a full disk takes a part, and refuses only the next write
                    remaining = remaining[file.write(remaining) :]
            except OSError:
                file.truncate(size)
                raise

    def _check_encoding(self) -> None:
        """Only a name that we wrote, or that a file has, may be other than UTF-8."""
        for name, rows in self._rows.items():
            is_a_files = name in self._receipts or os.path.lexists(str(name))
            cells = [*([] if is_a_files else [name]), *(row["caption"] for row in rows)]
            if _UNDECODED.search("".join(map(str, cells))):
                raise AbivirnetError(f"{self._path} is not UTF-8 text. Save it again as UTF-8.")

    def _check_last_line(self, next_lines: Sequence[str] = ()) -> None:
        """One that is no row is dropped only if it is the start of what is written next, as a power cut leaves it."""
        rows = [lead + line for lead in self._format.leads for line in next_lines[:1]]
        rest = self._stored.rest.encode(*ENCODING)  # a cut may fall inside a letter
        if rest and not any(
            line.encode(*ENCODING).startswith(rest) for line in (*self._format.head(self.columns), *rows)
        ):
            raise not_ours(self._path, "it ends in something that is no row")

    def _as_stored(self, name: object) -> object:
        """A name as it reads back from this format."""
        row = self._format.read(self._format.line(dict.fromkeys(self.columns, "-") | {"video": name}), self.columns)
        return row and row["video"]

    def _content(self) -> bytes | None:
        return self._path.read_bytes() if self._path.exists() else None


def _read(path: Path, format: CaptionFormat, columns: Columns, overwrite: bool) -> StoredRows:
    """Even with `overwrite`, the rows of videos that the command does not name stay."""
    try:
        stored = read_rows(path, format, columns)
    except AbivirnetError:
        if not overwrite:
            raise
        return StoredRows([], "")
    return stored._replace(rest="") if overwrite else stored


def _place_named(name: str) -> Path:
    """An editor may compose its accents otherwise than the file system does."""
    spellings = [name, normalize("NFC", name), normalize("NFD", name)]
    return place_of(Path(next(filter(os.path.lexists, spellings), name)))


def _by_video(records: Iterable[Mapping[str, Any]]) -> dict[object, list[Mapping[str, Any]]]:
    grouped = defaultdict(list)
    for record in records:
        grouped[record.get("video")].append(record)
    return dict(grouped)


def _hash(rows: Sequence[Row]) -> str:
    return digest([sorted(item for item in row.items() if item[0] not in _MEASURES) for row in rows])[:32]


@contextmanager
def caption_file(path: Path, format: str, columns: Columns, overwrite: bool = False) -> Iterator[CaptionFile]:
    check_replaceable(path, overwrite=True)  # only that it is a file: its rows are judged one by one
    refusal = f"Another process is writing {path}. Wait, or choose another --output."
    with locked(lock := path.with_name(f".{path.name}.lock"), refusal):
        try:
            yield CaptionFile(path, CAPTION_FORMATS[format], columns, overwrite)
        finally:
            with suppress(OSError):  # Windows does not delete an open file
                lock.unlink()
