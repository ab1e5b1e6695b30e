"""A library's videos. Each is known by its content, and may be in several files, or in none for a while."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from abivirnet.base.files import place_of
from abivirnet.base.messages import log, some_of
from abivirnet.data.features.identity import frames_key
from abivirnet.library.cues import describe_anew, read_cues
from abivirnet.library.database import Database, Library, actual_path, stored_path
from abivirnet.library.index import index_cues
from abivirnet.report.cues import Cue, length_of
from abivirnet.report.pages import as_valid_text
from abivirnet.video.container import stated_seconds
from abivirnet.video.playable import why_unplayable

VIDEO_COLUMNS = "videos.id, key, name, path, seconds, unplayable, captioner"


class Video(NamedTuple):
    id: int
    key: str
    name: str
    path: Path
    seconds: float
    unplayable: str | None
    captioner: str

    @classmethod
    def of(cls, database: Database, row: Sequence[Any]) -> "Video":
        """From a row that begins with `VIDEO_COLUMNS`."""
        video = cls(*row[: len(cls._fields)])
        return video._replace(path=actual_path(database, row[3]))


class File(NamedTuple):
    """A video's file, as it was before it was read."""

    path: Path
    name: PurePath  # the end of that path, by which the user knows it
    stamp: str
    key: str


def find_video(database: Database, key: str) -> Video | None:
    return next(select_videos(database, "key = ?", key), None)


def select_videos(database: Database, condition: str, *values: object) -> Iterator[Video]:
    rows = database.execute(f"SELECT {VIDEO_COLUMNS} FROM videos WHERE {condition} ORDER BY name", values)
    return (Video.of(database, row) for row in rows.fetchall())


def present_file(database: Database, video: Video) -> Path | None:
    """One of its files that is still there, unchanged."""
    query = "SELECT path, stamp FROM files WHERE video = ? ORDER BY path != ?"
    for stored, stamp in database.execute(query, (video.id, stored_path(database, video.path))):
        path = actual_path(database, stored)
        with suppress(OSError):
            if stamp_of(path) == stamp or frames_key(path) == video.key:
                return path
    return None


def stamp_of(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}-{status.st_mtime_ns}"


def look_at(library: Library, video: Path, name: PurePath, content_key: Callable[[Path], str]) -> File:
    """It is read only if it is new there, or has changed."""
    path = place_of(video)
    stamp = stamp_of(path)
    with library.reading() as database:
        query = "SELECT key FROM files JOIN videos ON id = video WHERE files.path = ? AND stamp = ?"
        key = database.execute(query, (stored_path(database, path), stamp)).get
    return File(path, name, stamp, key or content_key(video))


def add_video(library: Library, file: File, captioner: str, cues: Sequence[Cue]) -> list[Cue]:
    """Or describes it anew. Returns its cues, among which are any that were corrected."""
    seconds = length_of(cues, stated_seconds(file.path))
    facts = {"seconds": seconds, "unplayable": why_unplayable(file.path), "captioner": captioner}
    with library.writing() as database:
        video = database.execute(
            """INSERT INTO videos (key, name, path, is_gone, seconds, unplayable, captioner)
            VALUES (:key, '', :path, 1, :seconds, :unplayable, :captioner)
            ON CONFLICT (key) DO UPDATE SET captioner = :captioner, seconds = max(seconds, :seconds) RETURNING id""",
            {"key": file.key, "path": stored_path(database, file.path), **facts},
        ).get
        _place(database, file)
        describe_anew(database, video, cues)
        return read_cues(database, video)


def note_files(library: Library, files: Sequence[File], folders: Iterable[Path]) -> None:
    """Notes where the videos that it knows now are, and which have left these folders."""
    with library.reading() as database:
        missing = [path for folder in folders for path in _files_under(database, folder) if not os.path.exists(path)]  # noqa: PTH110
        moved = [file for file in files if _needs_noting(database, file)]
    if not (missing or moved):
        return
    with library.writing() as database:
        left = _unplace(database, [*missing, *(stored_path(database, file.path) for file in moved)])
        for file in moved:
            _place(database, file)
        _report_gone(database, left)


def remove_video(database: Database, video: Video) -> list[Path]:
    """With its cues and corrections. Returns its files, which it does not touch."""
    paths = list(database.execute("SELECT path FROM files WHERE video = ?", (video.id,)))
    database.execute("DELETE FROM videos WHERE id = ?", (video.id,))
    return [actual_path(database, path) for (path,) in paths]


def count_corrections(database: Database, video: int) -> int:
    return database.execute("SELECT count(*) FROM cues WHERE video = ? AND sureness > 1", (video,)).get


def _files_under(database: Database, folder: Path) -> list[bytes]:
    prefix = os.path.join(bytes(folder.resolve()), b"")  # noqa: PTH118 (it ends with one separator)
    query = "SELECT path FROM files WHERE path >= ? AND path < ?"
    return [path for (path,) in database.execute(query, (prefix, prefix + b"\xff\xff"))]


def _needs_noting(database: Database, file: File) -> bool:
    """A new video in a new place does not, until it has been described."""
    noted = database.execute("SELECT stamp FROM files WHERE path = ?", (stored_path(database, file.path),)).get
    return noted != file.stamp and bool(noted or find_video(database, file.key))


def _unplace(database: Database, paths: Iterable[bytes]) -> set[int]:
    """Returns the videos that were there."""
    videos = {
        video for (video,) in database.executemany("DELETE FROM files WHERE path = ? RETURNING video", zip(paths))
    }
    for video in videos:
        _choose_file(database, video)
    return videos


def _place(database: Database, file: File) -> None:
    if not (video := find_video(database, file.key)):
        return
    path = stored_path(database, file.path)
    if database.execute("SELECT video FROM files WHERE path = ?", (path,)).get != video.id:
        _unplace(database, [path])
    values = path, video.id, as_valid_text(file.name.as_posix()), file.stamp
    database.execute("INSERT INTO files VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET stamp = ?4", values)
    _choose_file(database, video.id)


def _choose_file(database: Database, video: int) -> None:
    """It keeps the one that it has, while that is there. So a copy does not rename it, but a move does."""
    (current,) = select_videos(database, "id = ?", video)
    rows = database.execute("SELECT path, name FROM files WHERE video = ?", (video,))
    names = {actual_path(database, path): name for path, name in rows}
    lost = [path for path in names if not os.path.exists(path)]  # noqa: PTH110 (never raises)
    if len(lost) < len(names):  # so it has moved, and is not just on a drive that is unplugged
        database.executemany("DELETE FROM files WHERE path = ?", [(stored_path(database, path),) for path in lost])
        names = {path: name for path, name in names.items() if path not in lost}
    if names:
        path = current.path if current.path in names else min(names)
        name = _free_name(database, video, path, names[path])
        values = stored_path(database, path), name, video
        database.execute("UPDATE videos SET path = ?, name = ?, is_gone = 0 WHERE id = ?", values)
    else:
        database.execute("UPDATE videos SET is_gone = 1 WHERE id = ?", (video,))
    index_cues(database, [cue for (cue,) in database.execute("SELECT id FROM cues WHERE video = ?", (video,))])


def _free_name(database: Database, video: int, path: Path, wanted: str) -> str:
    """It takes in the folders above, until no other video has it."""
    lengths = range(len(PurePath(wanted).parts) + 1, len(path.parts) + 1)
    longer = (as_valid_text(PurePath(*path.parts[-length:]).as_posix()) for length in lengths)
    for name in (wanted, *longer):
        if not database.execute("SELECT 1 FROM videos WHERE name = ? AND id != ? AND NOT is_gone", (name, video)).get:
            return name
    return f"{wanted} ({video})"  # their paths differ only in bytes that are not text


def _report_gone(database: Database, videos: Iterable[int]) -> None:
    gone = [video for one in sorted(videos) for video in select_videos(database, "id = ? AND is_gone", one)]
    if gone:
        corrections = sum(count_corrections(database, video.id) for video in gone)
        log.warning(
            f"{len(gone):,} video(s) are gone or have changed: {some_of(video.name for video in gone)}. Their cues "
            f"and {corrections:,} correction(s) are set aside, until the same video is described again. "
            "--prune removes them."
        )
