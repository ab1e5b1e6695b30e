"""Reading users' text files, and writing files whole or not at all."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from abivirnet._errors import AbivirnetError

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 1 << 30


def as_list(value: Any) -> list[Any]:
    """A lone string or path counts as one item, not as its characters."""
    return [value] if isinstance(value, (str, os.PathLike)) else list(value)


def read_text(path: PathLike) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark, with every line end as a newline."""
    try:
        if Path(path).stat().st_size > MAX_TEXT_BYTES:
            raise AbivirnetError(f"{path} is over the 1 GiB limit for a text file. Split it into several.")
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise AbivirnetError(f"{path} is not UTF-8 text (byte {error.start}). Save it again as UTF-8.") from None
    except OSError as error:
        raise AbivirnetError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if "\0" in text:
        raise AbivirnetError(f"{path} is not UTF-8 text (it holds zero bytes). Save it again as UTF-8.")
    return text


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yields a scratch path with the same extension, which replaces `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")
