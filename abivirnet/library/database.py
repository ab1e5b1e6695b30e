"""A library's folder, and transactions on the SQLite database in it."""

import errno
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import apsw  # since many builds of Python's own sqlite3 cannot load an extension
import sqlite_vec
from platformdirs import user_data_path

from abivirnet.base.files import PathLike, check_version, unless_read_only
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.data.folders import LIBRARY_FILE, is_library

FORMAT_VERSION = 1

Database = apsw.Connection

_SCHEMA = Path(__file__).with_name("schema.sql")
_WAITING_SECONDS = 120  # for another process's transaction


def library_folder(given: PathLike | None) -> Path:
    default = os.environ.get("ABIVIRNET_LIBRARY") or user_data_path("abivirnet") / "default.library"
    return Path(given or default).expanduser()


@dataclass(frozen=True)
class Library:
    """It holds no connection, so threads may share it. Each transaction is saved whole or not at all."""

    folder: Path

    @classmethod
    def open(cls, given: PathLike | None) -> "Library":
        """None is the default one."""
        folder = library_folder(given)
        if not is_library(folder):
            raise AbivirnetError(
                f"There is no library at {folder}. Check --library, or run `abivirnet describe` first."
            )
        return cls(folder)._checked()

    @classmethod
    def open_or_make(cls, given: PathLike | None) -> "Library":
        folder = library_folder(given)
        is_occupied = folder.is_file() or (folder.is_dir() and any(folder.glob("[!.]*")))
        if is_occupied and not is_library(folder):
            raise AbivirnetError(f"{folder} is already there, and is not a library. Give --library a new name.")
        folder.mkdir(mode=0o777 if given else 0o700, parents=True, exist_ok=True)
        return cls(folder)._checked()

    @classmethod
    def default_if_writable(cls) -> "Library | None":
        with unless_read_only():
            library = cls.open_or_make(None)
            if os.access(library.folder, os.W_OK):
                return library
        log.warning(f"{library_folder(None)} cannot be written, so no library is kept. Name one with --library.")
        return None

    @contextmanager
    def reading(self) -> Iterator[Database]:
        with self._transaction("DEFERRED") as database:
            yield database

    @contextmanager
    def writing(self) -> Iterator[Database]:
        with self._transaction("IMMEDIATE") as database:
            yield database
            if database.total_changes():
                database.execute("UPDATE changes SET count = count + 1")

    def _checked(self) -> "Library":
        with self.reading() as database:
            version = database.pragma("user_version")
        if version:
            check_version(self.folder, "format", version, FORMAT_VERSION)
            return self
        with self._transaction("IMMEDIATE") as database:
            if not database.pragma("user_version"):  # another process may have been first
                database.execute(_SCHEMA.read_text("utf-8"))
                database.pragma("user_version", FORMAT_VERSION)
                log.info(f"Descriptions are kept in the new library {self.folder}.")
        return self

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[Database]:
        """With SQLite's rollback journal, which unlike its write-ahead log also works on a network drive."""
        file = self.folder.absolute() / LIBRARY_FILE
        with _plain_errors(self.folder / LIBRARY_FILE), closing(apsw.Connection(str(file))) as database:
            database.set_busy_timeout(1000 * _WAITING_SECONDS)
            database.enable_load_extension(True)
            database.load_extension(sqlite_vec.loadable_path())
            database.enable_load_extension(False)
            database.pragma("foreign_keys", True)
            database.execute(f"BEGIN {kind}")
            yield database
            database.execute("COMMIT")  # without which, closing undoes it all


def stored_path(database: Database, path: Path) -> bytes:
    """One inside the library is relative to it, so that the library may move."""
    home = Path(database.filename).parent.resolve()
    return bytes(path.relative_to(home) if path.is_relative_to(home) else path)


def actual_path(database: Database, stored: bytes) -> Path:
    path = Path(os.fsdecode(stored))
    return path if path.is_absolute() else Path(database.filename).parent.resolve() / path


def count_of_changes(database: Database) -> int:
    return database.execute("SELECT count FROM changes").get


@contextmanager
def _plain_errors(file: Path) -> Iterator[None]:
    try:
        yield
    except (apsw.FullError, apsw.IOError) as error:
        raise OSError(errno.ENOSPC, f"the disk is full or failing ({error})", str(file)) from None
    except (apsw.ReadOnlyError, apsw.CantOpenError, apsw.PermissionsError):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), str(file)) from None
    except apsw.BusyError:
        raise AbivirnetError(f"Another program has kept {file} locked for two minutes. Close it.") from None
    except (apsw.CorruptError, apsw.NotADBError):
        raise AbivirnetError(f"{file} is damaged, or is not a library's file. Restore it from a copy.") from None
