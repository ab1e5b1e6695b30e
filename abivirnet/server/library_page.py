"""Adds a library to the server: its page, its routes, and the thread that describes its uploads."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import APIRouter, FastAPI
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from abivirnet.library.finding import Finder
from abivirnet.library.uploads import delete_partial_files
from abivirnet.report.pages import render
from abivirnet.server.find_routes import find_routes
from abivirnet.server.library_routes import cue_routes, upload_routes, video_routes
from abivirnet.server.limits import stopping
from abivirnet.server.upload_worker import UploadWorker


def library_page(worker: UploadWorker, siglip_weights: Path | None, max_bytes: int) -> APIRouter:
    library = worker.library

    def check_running() -> None:
        if worker.is_stopping():
            raise stopping()

    @asynccontextmanager
    async def describing_uploads(app: FastAPI) -> AsyncIterator[None]:
        delete_partial_files(library)
        thread = threading.Thread(target=worker.run, daemon=True)
        thread.start()
        yield
        await run_in_threadpool(thread.join)

    routes = APIRouter(lifespan=describing_uploads)
    finder = Finder(library, siglip_weights, check_running)
    routes.include_router(find_routes(finder, max_bytes))
    for part in (
        cue_routes(library, finder),
        video_routes(library, check_running),
        upload_routes(library, worker, max_bytes),
    ):
        routes.include_router(part, prefix="/library", include_in_schema=False)

    @routes.get("/", include_in_schema=False)
    async def front() -> HTMLResponse:
        return HTMLResponse(render("served/page.html", title=library.folder.resolve().name, max_bytes=max_bytes))

    return routes
