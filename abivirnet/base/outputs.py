"""The one rule for outputs: a file is replaced only if we wrote it and nobody has edited it, or with `overwrite`.

What we wrote is known from receipts in a hidden folder beside it. A file that has none counts as the user's.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from abivirnet.base.files import atomic_write, check_version, digest, write_text, writing
from abivirnet.base.messages import AbivirnetError

FORMAT_VERSION = 1
RECEIPTS_FOLDER = ".abivirnet"
_FIX = "Move it away, choose another name, or add --overwrite."

Receipt = Mapping[str, Any]  # the hash of what was `written`, and whatever else its writer must remember


def file_hash(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_receipts(output: Path) -> list[Receipt]:
    """The oldest is first."""
    path = _receipts_file(output)
    receipts = []
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError):  # a line that a kill cut short
            receipts.append(json.loads(line))
            check_version(path, "format", receipts[-1]["format_version"], FORMAT_VERSION)
    return receipts


def add_receipt(output: Path, receipt: Receipt) -> None:
    path = _receipts_file(output)
    path.parent.mkdir(exist_ok=True)
    with writing(path), path.open("a", encoding="utf-8") as file:
        file.write(_line(receipt))


def adopt(output: Path) -> None:
    """Counts a file as ours, as it now is."""
    write_text(_receipts_file(output), _line({"written": file_hash(output)}))


def is_replaceable(output: Path) -> bool:
    return not os.path.lexists(output) or bool(_receipts_of_content(output))


def check_replaceable(output: Path, overwrite: bool, fix: str = _FIX) -> None:
    if output.exists() and not output.is_file():
        raise AbivirnetError(f"{output} is not a plain file. Choose another name.")
    if not (overwrite or is_replaceable(output)):
        cause = "has been edited" if read_receipts(output) else "is already there, and abivirnet did not write it"
        raise AbivirnetError(f"{output} {cause}. {fix}")


@contextmanager
def replacing(output: Path, overwrite: bool, origin: Receipt | None = None) -> Iterator[Path]:
    """`atomic_write` under the rule, which is checked again at the end, since the block may take hours."""
    check_replaceable(output, overwrite)
    with atomic_write(output) as scratch:
        yield scratch
        check_replaceable(output, overwrite)
        receipt = {"written": file_hash(scratch), **(origin or {})}
        has_earlier = _receipts_file(output).exists()
        add_receipt(output, receipt)  # beside the earlier one, so that after a kill either file is ours
    if has_earlier:  # from now on, the earlier text could only be the user's choice
        write_text(_receipts_file(output), _line(receipt))


def write_output(output: Path, text: str, overwrite: bool, origin: Receipt | None = None) -> None:
    with replacing(output, overwrite, origin) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="surrogateescape")  # a file's name need not be text


def _receipts_of_content(output: Path) -> list[Receipt]:
    receipts = read_receipts(output)
    written = file_hash(output) if receipts else None
    return [receipt for receipt in receipts if receipt["written"] == written]


def _receipts_file(output: Path) -> Path:
    """Not under the output's own name, which a search for `*.txt` or `*.vtt` would find."""
    return output.parent / RECEIPTS_FOLDER / digest(output.name)[:32]


def _line(receipt: Receipt) -> str:
    """The line end comes first, to close any line that was cut short."""
    return "\n" + json.dumps({"format_version": FORMAT_VERSION, **receipt})
