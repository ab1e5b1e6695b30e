"""The routes. A video comes only as an upload, and never as a path or a URL."""

from collections.abc import AsyncIterator, Callable
from pathlib import Path
from tempfile import gettempdir
from threading import Semaphore
from typing import Annotated, Any, NamedTuple

from fastapi import Depends, FastAPI, File, HTTPException, Request, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, StreamingResponse
from pydantic import BaseModel

from abivirnet import __version__
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.inference.video_captioner import VideoCaptioner
from abivirnet.inference.whole_video import describe_video
from abivirnet.library.database import Library
from abivirnet.report.collection import cue_entry
from abivirnet.report.pages import render
from abivirnet.server.hosts import refuse_proxies
from abivirnet.server.jobs import Answer, Job, Progress, Result, Work
from abivirnet.server.library_page import library_page
from abivirnet.server.limits import Limits, check_size
from abivirnet.server.turns import Turns
from abivirnet.server.upload_worker import UploadWorker
from abivirnet.video.clip import Clip
from abivirnet.video.playable import why_unplayable
from abivirnet.video.scan import Advance

_MOST_DESCRIPTIONS = 3  # under way at once. Each holds a decoder and frames

Upload = Annotated[UploadFile, File(description="A video, or a picture")]


class Fault(BaseModel):
    detail: str


class Captioned(Answer):
    caption: str
    confidence: float


class TimedCaption(BaseModel):
    start: float
    end: float
    text: str
    confidence: float
    thumbnail: str | None = None
    keywords: list[str] | None = None


class Described(Answer):
    cues: list[TimedCaption]
    unplayable: str | None = None


class Shown(NamedTuple):
    """The library that a server shows."""

    library: Library
    identity: str  # of the captioner
    siglip_weights: Path | None = None
    is_private: bool = False


def make_app(
    captioner: VideoCaptioner,
    max_bytes: int,
    max_queue: int,
    is_stopping: Callable[[], bool],
    shown: Shown | None = None,
) -> FastAPI:
    # FastAPI's own pages of routes load their scripts from the internet.
    app = FastAPI(
        title="ABiViRNet", summary="Describes video in sentences.", version=__version__, docs_url=None, redoc_url=None
    )
    app.add_middleware(Limits, max_bytes=max_bytes, max_queue=max_queue, is_stopping=is_stopping)
    turns = Turns()  # one video already keeps all the cores busy
    captions = Semaphore(max_queue + 1)
    descriptions = Semaphore(_MOST_DESCRIPTIONS)
    reasons = {
        403: "The request names another host, or comes from another site's page",
        408: "The upload stalled",
        413: f"The upload is over {max_bytes / 1e6:g} MB",
        422: "There is no video, or it cannot be read",
        503: f"{max_queue} videos are already waiting, or the server is stopping",
        507: "The server could not store the upload",
    }
    faults: dict[int | str, Any] = {code: {"model": Fault, "description": why} for code, why in reasons.items()}

    def start(video: UploadFile, places: Semaphore, work: Work[Result]) -> Job[Result]:
        check_size(video, max_bytes)
        return Job(video.file, work, places, turns, is_stopping)

    @app.post("/caption", responses=faults)
    async def caption(request: Request, video: Upload) -> Captioned:
        """One sentence for the whole clip, and the chance that it is right."""
        job = start(video, captions, lambda clip, _: Captioned(**captioner.rate(clip.path)._asdict()))
        async for _ in job.progress(request):
            pass
        return job.result()

    @app.post("/describe", responses=faults, response_model=Described, response_model_exclude_none=True)
    async def describe(request: Request, video: Upload, details: bool = False, progress: bool = False) -> Any:
        """A sentence for each shot, with its times in seconds. `details` adds a thumbnail and keywords.

        With `progress`, the answer is JSON Lines: any number with `seconds` and `length`, then the result or `detail`.
        """
        left_out = {} if details else {"thumbnail": None}

        def described(clip: Clip, advance: Advance) -> Described:
            cues = describe_video(captioner, clip.path, advance)
            timed = [TimedCaption.model_validate(cue_entry(cue, with_keywords=details) | left_out) for cue in cues]
            return Described(cues=timed, unplayable=why_unplayable(clip.path) if details else None)

        job = start(video, descriptions, described)
        reports = job.progress(request)
        async for report in reports:
            if progress:  # only now, so that a video that cannot be opened gets its status
                return StreamingResponse(_lines(report, reports, job), media_type="application/x-ndjson")
        return job.result()

    @app.get("/health")
    async def health() -> dict[str, str]:
        """It answers once the model has loaded, however long the queue is."""
        return {"status": "ok", "version": __version__}

    @app.get("/docs", include_in_schema=False)
    async def routes() -> HTMLResponse:
        return HTMLResponse(render("served/routes.html", schema=app.openapi(), has_library=bool(shown)))

    if shown:
        worker = UploadWorker(shown.library, captioner, shown.identity, turns, is_stopping)
        guards = [Depends(refuse_proxies)] if shown.is_private else []
        app.include_router(library_page(worker, shown.siglip_weights, max_bytes), dependencies=guards)
    else:
        app.get("/", include_in_schema=False)(routes)
    _explain_faults(app)
    return app


def _explain_faults(app: FastAPI) -> None:
    @app.exception_handler(AbivirnetError)
    async def unreadable(request: Request, error: AbivirnetError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 422)

    @app.exception_handler(OSError)
    async def not_stored(request: Request, error: OSError) -> JSONResponse:
        log.error(f"Cannot write {error.filename or gettempdir()}: {error.strerror}. Make room there, or allow it.")
        return JSONResponse({"detail": f"The server could not store it: {error.strerror}."}, 507)

    @app.exception_handler(400)  # a body that does not parse as a form
    @app.exception_handler(RequestValidationError)
    async def no_upload(request: Request, error: Exception) -> JSONResponse:
        if isinstance(error.__cause__, OSError):  # FastAPI blames the form for whatever stops it from reading one
            return await not_stored(request, error.__cause__)
        fault = error.errors()[0] if isinstance(error, RequestValidationError) else None
        if fault and (fault["loc"][0] != "body" or request.method != "POST"):
            return JSONResponse({"detail": f"`{fault['loc'][-1]}`: {fault['msg']}."}, 422)
        return JSONResponse({"detail": "Upload a file as the form's field `video`: curl -F video=@clip.mp4"}, 422)


async def _lines(first: Progress, others: AsyncIterator[Progress], job: Job[Described]) -> AsyncIterator[str]:
    yield _line(first)
    async for report in others:
        yield _line(report)
    try:
        yield _line(job.result())
    except (AbivirnetError, HTTPException) as error:
        yield _line(Fault(detail=getattr(error, "detail", str(error))))


def _line(message: BaseModel) -> str:
    return message.model_dump_json(exclude_none=True) + "\n"
