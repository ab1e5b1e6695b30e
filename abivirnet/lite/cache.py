"""Keeps converted graphs between runs: a folder for each network, which is whole or is made again."""

import os
import shutil
import time
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from abivirnet import __version__
from abivirnet.base.files import digest, read_versioned, write_json
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.lite.child import CannotConvert, missing_package

FORMAT_VERSION = 1  # raise it when the same weights would give other graphs

_MANIFEST = "graphs.json"  # its time is when the folder was last used
_MOST_BYTES = 1 << 30
_LOADING_SECONDS = 600  # for which a folder is spared, since a process may still be opening its graphs
_ANY_FOLDER = "v[0-9]*/*-" + "[0-9a-f]" * 16


class Converted(NamedTuple):
    folder: Path
    facts: dict[str, Any]  # what else would have needed Keras, or a pass over the weights


def cached(name: str, identity: object, make: Callable[[Path], dict[str, Any]]) -> Converted:
    """The graphs that `make` writes in the folder that it is given, and the facts that it returns."""
    if package := missing_package():
        raise CannotConvert.for_want_of(package)
    root = os.environ.get("ABIVIRNET_INT8_CACHE") or user_cache_path("abivirnet") / "int8"
    folder = Path(root, f"v{FORMAT_VERSION}", f"{name}-{digest([__version__, identity])[:16]}").expanduser().absolute()
    with suppress(OSError):
        os.utime(folder / _MANIFEST)
    converted = _if_whole(folder) or _made_once(name, folder, make)
    with suppress(OSError):  # the cache may be read-only, or another process may be pruning it
        _prune(folder.parent.parent)
    return converted


def _prune(root: Path) -> None:
    """Deletes what killed conversions left, and the least recently used beyond the limit."""
    for scratch in list(root.glob(f"{_ANY_FOLDER}.partial-*")):
        with suppress(Timeout), FileLock(scratch.with_suffix(".lock"), blocking=False):
            shutil.rmtree(scratch, ignore_errors=True)
    last_used = {manifest.parent: manifest.stat().st_mtime for manifest in root.glob(f"{_ANY_FOLDER}/{_MANIFEST}")}
    total = 0
    for folder in sorted(last_used, key=last_used.__getitem__, reverse=True):
        total += sum(path.stat().st_size for path in folder.iterdir())
        if total > _MOST_BYTES and time.time() - last_used[folder] > _LOADING_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)


def _made_once(name: str, folder: Path, make: Callable[[Path], dict[str, Any]]) -> Converted:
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
