"""Videos that a library itself holds, and the queue of those that are not described yet."""

import shutil
from itertools import count
from pathlib import Path
from typing import IO, Literal, NamedTuple

from pathvalidate import sanitize_filename

from abivirnet.base.files import atomic_write
from abivirnet.base.scratch import delete_abandoned, scratch_path
from abivirnet.data.clip_ids import COPIES_FOLDER
from abivirnet.library.database import Database, Library, stored_path
from abivirnet.library.videos import Video, remove_video, select_videos
from abivirnet.report.collection import copy_name
from abivirnet.report.pages import as_valid_text
from abivirnet.video.container import VIDEO_EXTENSIONS

State = Literal["waiting", "cancelled", "failed", "done"]

_LONGEST_STEM = 150  # bytes


class Upload(NamedTuple):
    id: int
    name: str
    state: State
    detail: str  # why it failed, or the warnings about it
    key: str  # of its video, once it is done


def uploads_folder(library: Library) -> Path:
    return library.folder.resolve() / "uploads"


def playable_copy(library: Library, video: Video) -> Path:
    return library.folder / COPIES_FOLDER / copy_name(video.key)


def delete_partial_files(library: Library) -> None:
    for folder in (uploads_folder(library), library.folder.resolve() / COPIES_FOLDER):
        delete_abandoned(folder, ".partial-")


def add_upload(library: Library, name: str, content: IO[bytes]) -> None:
    folder = uploads_folder(library)
    folder.mkdir(exist_ok=True)
    with scratch_path(folder) as scratch:
        with atomic_write(scratch) as partial, partial.open("wb") as file:
            shutil.copyfileobj(content, file)
        with library.writing() as database:  # which also keeps others from taking the same name
            path = _free_path(database, folder, name)
            database.execute("INSERT INTO uploads (name) VALUES (?)", (path.name,))
            scratch.replace(path)


def list_uploads(database: Database) -> list[Upload]:
    return [Upload(*row) for row in database.execute("SELECT id, name, state, detail, key FROM uploads ORDER BY id")]


def change_state(
    library: Library, upload: int, before: tuple[State, ...], after: State, detail: str = "", key: str = ""
) -> None:
    """Only from one of the states `before`, since someone else may have changed it."""
    with library.writing() as database:
        if database.execute("SELECT state FROM uploads WHERE id = ?", (upload,)).get in before:
            values = after, as_valid_text(detail), key, upload
            database.execute("UPDATE uploads SET state = ?, detail = ?, key = ? WHERE id = ?", values)


def remove_upload(library: Library, upload: int) -> None:
    """Its file goes too, unless that has become one of the library's videos."""
    with library.writing() as database:
        if name := database.execute("DELETE FROM uploads WHERE id = ? RETURNING name", (upload,)).get:
            path = uploads_folder(library) / name
            if not database.execute("SELECT 1 FROM files WHERE path = ?", (stored_path(database, path),)).get:
                path.unlink(missing_ok=True)


def remove_with_files(library: Library, video: Video) -> None:
    """Only the files that the library itself holds are deleted."""
    with library.writing() as database:
        own = [path for path in remove_video(database, video) if path.parent == uploads_folder(library)]
        database.executemany("DELETE FROM uploads WHERE name = ?", [(path.name,) for path in own])
    for path in (*own, playable_copy(library, video)):
        path.unlink(missing_ok=True)


def remove_gone_videos(library: Library) -> int:
    with library.writing() as database:
        gone = list(select_videos(database, "is_gone"))
        for video in gone:
            remove_video(database, video)
            playable_copy(library, video).unlink(missing_ok=True)
    return len(gone)


def safe_stem(name: str) -> str:
    """For a file on any system."""
    return sanitize_filename(name, "_", max_len=_LONGEST_STEM).lstrip(". ") or "video"


def _free_path(database: Database, folder: Path, name: str) -> Path:
    """Its stem is its own in any letter case, since a caption file knows a video by that."""
    given = Path(as_valid_text(name).replace("\\", "/"))
    is_known = given.suffix.lower() in VIDEO_EXTENSIONS
    stem = safe_stem(given.stem if is_known else given.name)
    names = [*folder.iterdir(), *(Path(upload.name) for upload in list_uploads(database))]
    taken = {path.stem.casefold() for path in names}
    stems = (stem if number == 1 else f"{stem} ({number})" for number in count(1))
    free = next(one for one in stems if one.casefold() not in taken)
    return folder / (free + (given.suffix if is_known else ".mp4"))  # FFmpeg goes by the content
