"""Keeps converted graphs between runs: a folder for each network, which is whole or is made again."""

import os
import shutil
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock
from platformdirs import user_cache_path

from abivirnet import __version__
from abivirnet.base.files import digest, read_versioned, write_json
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.lite.child import CannotConvert, missing_package

FORMAT_VERSION = 1  # raise it when the same weights would give other graphs

_MANIFEST = "graphs.json"


class Converted(NamedTuple):
    folder: Path
    facts: dict[str, Any]  # what else would have needed Keras, or a pass over the weights


def cached(name: str, identity: object, make: Callable[[Path], dict[str, Any]]) -> Converted:
    """The graphs that `make` writes in the folder that it is given, and the facts that it returns."""
    if package := missing_package():
        raise CannotConvert.for_want_of(package)
    root = os.environ.get("ABIVIRNET_INT8_CACHE") or user_cache_path("abivirnet") / "int8"
    folder = Path(root, f"v{FORMAT_VERSION}", f"{name}-{digest([__version__, identity])[:16]}").expanduser().absolute()
    if found := _if_whole(folder):
        return found
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            return _if_whole(folder) or _made(name, folder, make)  # another process may have made it meanwhile
    except OSError as error:
        raise CannotConvert(
            f"Cannot write {error.filename or folder}: {error.strerror}. Name another folder in ABIVIRNET_INT8_CACHE."
        ) from None


def _if_whole(folder: Path) -> Converted | None:
    with suppress(AbivirnetError, OSError, ValueError, LookupError, TypeError):
        manifest = read_versioned(folder / _MANIFEST, FORMAT_VERSION)
        if manifest["checksums"] == _checksums(folder):
            return Converted(folder, manifest["facts"])
    return None


def _made(name: str, folder: Path, make: Callable[[Path], dict[str, Any]]) -> Converted:
    log.info(f"Converting {name} to int8, in {folder.parent}. This happens once, and takes up to a minute.")
    for stale in folder.parent.glob(f"{folder.name}.partial-*"):
        shutil.rmtree(stale, ignore_errors=True)
    # A name of its own, since the child of a killed process may still be writing.
    scratch = folder.with_suffix(f".partial-{uuid.uuid4().hex}")
    scratch.mkdir()
    try:
        facts = make(scratch)
        manifest = {"format_version": FORMAT_VERSION, "checksums": _checksums(scratch), "facts": facts}
        write_json(scratch / _MANIFEST, manifest)
        shutil.rmtree(folder, ignore_errors=True)
        scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return Converted(folder, facts)


def _checksums(folder: Path) -> dict[str, int]:
    return {path.name: zlib.crc32(path.read_bytes()) for path in folder.glob("*.tflite")}
