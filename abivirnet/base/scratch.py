"""Temporary files and folders. What a killed process leaves is deleted by the next one that works in that place.

Each has a lock file beside it, which the system releases however its owner ends.
"""

import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

_LOCK = ".held"
_LOCKING_SECONDS = 1  # a newer lock file may not have been locked yet
_ANY_ID = "[0-9a-f]" * 32


@contextmanager
def scratch_path(folder: Path, prefix: str = ".partial-", suffix: str = "") -> Iterator[Path]:
    """A new path in the folder. Whatever the block makes there is deleted after it."""
    delete_abandoned(folder.absolute(), prefix)
    name = prefix + uuid.uuid4().hex
    with ExitStack() as stack:
        stack.callback(_delete, folder / (name + _LOCK))
        with suppress(OSError, NotImplementedError):  # where nothing can be locked, nothing counts as abandoned
            stack.enter_context(_locked(folder / (name + _LOCK)))
        stack.callback(_delete, folder / (name + suffix))
        yield folder / (name + suffix)


@cache  # since a folder may have many thousands of files
def delete_abandoned(folder: Path, prefix: str) -> None:
    for lock in list(folder.glob(prefix + _ANY_ID + _LOCK)):
        with suppress(OSError, NotImplementedError):  # its owner lives, or is another user
            if time.time() - lock.stat().st_mtime < _LOCKING_SECONDS:
                continue
            with _locked(lock):
                for path in set(folder.glob(f"{lock.stem}*")) - {lock}:
                    _delete(path)
            _delete(lock)


def _locked(path: Path) -> FileLock:
    return FileLock(path, blocking=False, thread_local=False)


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
