"""The routes that the served page reads and changes its library through. They are not public."""

import threading
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query, UploadFile
from fastapi.responses import FileResponse
from pydantic import Field

from abivirnet.library import listing, uploads
from abivirnet.library.corrections import all_corrections, apply_correction
from abivirnet.library.cues import read_cues
from abivirnet.library.database import Database, Library, count_of_changes
from abivirnet.library.finding import LONGEST_QUERY, Finder
from abivirnet.library.videos import Video, find_video, present_file, select_videos
from abivirnet.report.collection import cue_entry
from abivirnet.report.corrections_file import as_corrections_file, checked_corrections
from abivirnet.server.limits import check_size
from abivirnet.server.upload_worker import UploadWorker
from abivirnet.video.container import VIDEO_EXTENSIONS
from abivirnet.video.pictures import PICTURE_EXTENSIONS
from abivirnet.video.playable import write_playable_copy

_CUES_A_PAGE = 100  # as in list.js

UploadId = Annotated[int, Field(ge=0, lt=2**63)]


def cue_routes(library: Library, finder: Finder) -> APIRouter:
    routes = APIRouter()

    @routes.get("/cues")
    def cues(
        query: Annotated[str, Query(max_length=LONGEST_QUERY)] = "",
        order: listing.Order = "time",
        page: Annotated[int, Query(ge=0, lt=10**9)] = 0,
    ) -> dict[str, Any]:
        found = finder.by_sentence(query, _CUES_A_PAGE) if query.strip() else None
        with library.reading() as database:
            if found is None:
                moments = listing.list_cues(database, order, page * _CUES_A_PAGE, _CUES_A_PAGE)
                rows = [_row(library, moment, by_looks=False) for moment in moments]
            else:
                rows = [_row(library, one.moment, one.by_looks) for one in found]
            videos, total = listing.count_videos_and_cues(database)
            counts = {"found": None if found is None else len(found), "videos": videos, "total": total}
            return {"rows": rows, **counts, **_standing(database)}

    @routes.get("/video")
    def video(name: str = "", key: str = "") -> dict[str, Any]:
        with library.reading() as database:
            found = _video(database, "name = ? OR key = ?", name, key)
            entries = list(map(cue_entry, read_cues(database, found.id, pictures=False)))
            return _source(library, found) | {
                "cues": entries,
                "cues_before": listing.count_cues_before(database, found),
            }

    @routes.get("/captions")
    def captions(only_checked: bool) -> list[dict[str, Any]]:
        with library.reading() as database:
            return [
                {"video": video.name, "start": cue.start, "end": cue.end, "caption": cue.text}
                for video, cues in listing.captioned_videos(database, only_checked)
                for cue in cues
            ]

    @routes.get("/corrections")
    def corrections() -> dict[str, Any]:
        with library.reading() as database:
            return as_corrections_file(all_corrections(database))

    @routes.put("/corrections")
    def correct(entries: Annotated[list[Any], Body()]) -> dict[str, Any]:
        given = checked_corrections(entries, "The request")
        with library.writing() as database:
            answers = [apply_correction(database, one) for one in given]
        shown = [{"outcome": outcome, "correction": now and asdict(now)} for outcome, now in answers]
        with library.reading() as database:
            return {"answers": shown, **_standing(database)}

    return routes


def video_routes(library: Library, check_running: Callable[[], None]) -> APIRouter:
    routes = APIRouter()
    copying: dict[str, threading.Lock] = {}

    def playable(video: Video, path: Path) -> Path:
        copy = uploads.playable_copy(library, video)
        with copying.setdefault(video.key, threading.Lock()):
            if not copy.exists():
                write_playable_copy(path, copy, check=check_running)
        return copy

    @routes.get("/videos/{key}")
    def file(key: str) -> FileResponse:
        with library.reading() as database:
            video = _video(database, "key = ?", key)
            path = present_file(database, video)
        if not path:
            raise HTTPException(404, f"{video.name} has moved or changed. Run `abivirnet describe` on its folder.")
        # Browsers know WebM by its content. A type from the file's name could make it a page.
        headers = {"X-Content-Type-Options": "nosniff"}
        return FileResponse(playable(video, path) if video.unplayable else path, 200, headers, "video/mp4")

    @routes.delete("/videos/{key}")
    def remove(key: str) -> None:
        with library.reading() as database:
            video = _video(database, "key = ?", key)
        uploads.remove_with_files(library, video)

    return routes


def upload_routes(library: Library, worker: UploadWorker, max_bytes: int) -> APIRouter:
    routes = APIRouter()

    def shown(database: Database, upload: uploads.Upload) -> dict[str, Any]:
        if fault := worker.unsaved_faults.get(upload.id):
            upload = upload._replace(state="failed", detail=fault)
        video = find_video(database, upload.key)
        return upload._asdict() | {"share": worker.shares.get(upload.id), "video": video and video.name}

    @routes.get("/status")
    def status() -> dict[str, Any]:
        with library.reading() as database:
            queue = [shown(database, upload) for upload in uploads.list_uploads(database)]
            return {"uploads": queue, "changes": count_of_changes(database)}

    @routes.post("/uploads")
    def add(video: UploadFile) -> None:
        check_size(video, max_bytes)
        if Path(video.filename or "").suffix.lower() in PICTURE_EXTENSIONS - VIDEO_EXTENSIONS:
            raise HTTPException(422, "It is a picture, and a library holds videos.")
        uploads.add_upload(library, video.filename or "", video.file)
        worker.wake.set()

    @routes.put("/uploads/{upload}/cancel")
    def cancel(upload: UploadId) -> None:
        uploads.change_state(library, upload, ("waiting",), "cancelled")

    @routes.put("/uploads/{upload}/retry")
    def retry(upload: UploadId) -> None:
        uploads.change_state(library, upload, ("cancelled", "failed"), "waiting")
        worker.unsaved_faults.pop(upload, None)
        worker.wake.set()

    @routes.delete("/uploads/{upload}")
    def forget(upload: UploadId) -> None:
        uploads.remove_upload(library, upload)

    return routes


def _video(database: Database, condition: str, *values: str) -> Video:
    if video := next(select_videos(database, f"({condition}) AND NOT is_gone", *values), None):
        return video
    raise HTTPException(404, "The library has no such video.")


def _standing(database: Database) -> dict[str, int]:
    return {"checked": listing.count_checked(database), "changes": count_of_changes(database)}


def _row(library: Library, moment: listing.Moment, by_looks: bool) -> dict[str, Any]:
    return {"video": _source(library, moment.video), "cue": cue_entry(moment.cue), "by_looks": by_looks}


def _source(library: Library, video: Video) -> dict[str, Any]:
    return {
        "name": video.name,
        "key": video.key,
        "url": f"library/videos/{video.key}",
        "seconds": video.seconds,
        "needs_copy": bool(video.unplayable) and not uploads.playable_copy(library, video).exists(),
        "is_upload": video.path.parent == uploads.uploads_folder(library),
    }
