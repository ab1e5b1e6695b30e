"""Reading users' text and our own stored formats, and writing files whole or not at all."""

import errno
import hashlib
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from filelock import FileLock, Timeout

from abivirnet.base.messages import AbivirnetError
from abivirnet.base.scratch import scratch_path

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 1 << 30

_SIGNS_OF_DAMAGE = (
    *(OSError, ValueError, LookupError, TypeError, AttributeError, EOFError, RecursionError),
    *(BadZipFile, zlib.error),
)


def as_list(value: Any) -> list[Any]:
    """A lone string or path counts as one item, not as its characters."""
    return [value] if isinstance(value, (str, os.PathLike)) else list(value)


def digest(value: object) -> str:
    """A hash of anything that JSON can hold. Stored files are found by it, so it must never change."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def file_key(path: Path) -> list[object]:
    """What changes whenever the file does."""
    status = path.stat()
    return [str(path.resolve()), status.st_size, status.st_mtime_ns]


def place_of(path: Path) -> Path:
    """The same for every way of naming a file. A link to a file is a file of its own."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def read_text(path: PathLike) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark, with every line end as a newline."""
    try:
        if Path(path).stat().st_size > MAX_TEXT_BYTES:
            raise AbivirnetError(f"{path} is over the 1 GiB limit for a text file. Split it into several.")
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise AbivirnetError(f"{path} is not UTF-8 text (byte {error.start}). Save it again as UTF-8.") from None
    except OSError as error:
        raise AbivirnetError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


@contextmanager
def reading(path: Path, fix: str = "Restore it from a copy.") -> Iterator[None]:
    """Blames a stored file for whatever goes wrong while it is read."""
    try:
        yield
    except _SIGNS_OF_DAMAGE:
        raise AbivirnetError(f"{path} is missing, damaged or not the right file. {fix}") from None


def check_archive(path: Path, fix: str) -> None:
    """A `.keras` or `.npz` file has a checksum of each of its parts."""
    with reading(path, fix), ZipFile(path) as archive:
        if archive.testzip():
            raise BadZipFile


def read_versioned(path: Path, newest: int, text: str | None = None) -> dict[str, Any]:
    """A JSON object with a `format_version` of up to `newest`. Give its `text` where it is only a part of the file."""
    stored = json.loads(text or read_text(path))
    check_version(path, "format", stored["format_version"], newest)
    return stored


def check_version(path: Path, part: str, version: int, newest: int) -> None:
    """Whoever raises a version keeps the code that reads the older ones."""
    if not 1 <= version <= newest:
        raise AbivirnetError(f"{path} has {part} {version}, and this release reads up to {newest}. Upgrade abivirnet.")


@contextmanager
def writing(path: PathLike, scratch: Path | None = None) -> Iterator[None]:
    """Names the file in the block's OSError, which for a full disk names none. `scratch` stands in for it."""
    try:
        yield
    except OSError as error:
        named = error.filename2 or error.filename
        if named is None or (scratch and Path(str(named)).is_relative_to(scratch)):
            inside = Path(str(named)).relative_to(scratch) if named and scratch else ""
            raise OSError(error.errno, error.strerror or str(error), str(Path(path, inside))) from None
        raise


@contextmanager
def unless_read_only() -> Iterator[None]:
    """For writes that only save work later."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EROFS, errno.EACCES, errno.EPERM):
            raise


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yields a scratch path with the same extension, which replaces `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_path(path.parent, suffix=path.suffix) as scratch, writing(path, scratch):
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)


@contextmanager
def locked(lock_file: Path, refusal: str) -> Iterator[None]:
    """Lets one process in, and refuses any other at once."""
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(lock_file).acquire(blocking=False)
    except Timeout:
        raise AbivirnetError(refusal) from None
    with lock:
        yield


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    write_text(path, as_json(value))


def as_json(value: Any) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False) + "\n"
