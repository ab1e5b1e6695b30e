"""The routes. A video comes only as an upload, and never as a path or a URL."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from tempfile import gettempdir
from typing import Annotated, Any, TypeVar

from fastapi import FastAPI, File, HTTPException, Request, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel

from abivirnet import __version__
from abivirnet.base.messages import AbivirnetError, kept_warnings, log
from abivirnet.inference.video_captioner import VideoCaptioner
from abivirnet.inference.whole_video import describe_videos
from abivirnet.report.pages import render
from abivirnet.server.limits import Limits, too_large
from abivirnet.video.clip import Clip
from abivirnet.video.in_memory import as_clip
from abivirnet.video.playable import why_unplayable

Result = TypeVar("Result")
Upload = Annotated[UploadFile, File(description="A video, or a picture")]


class Fault(BaseModel):
    detail: str


class Captioned(BaseModel):
    caption: str
    confidence: float
    warnings: list[str]


class TimedCaption(BaseModel):
    start: float
    end: float
    text: str
    confidence: float
    thumbnail: str | None = None
    keywords: list[str] | None = None


class Described(BaseModel):
    cues: list[TimedCaption]
    warnings: list[str]
    unplayable: str | None = None


def make_app(captioner: VideoCaptioner, default_rate: float | None, max_bytes: int, max_queue: int) -> FastAPI:
    app = FastAPI(title="ABiViRNet", summary="Describes video in sentences.", version=__version__, redoc_url=None)
    app.add_middleware(Limits, max_bytes=max_bytes, max_queue=max_queue)
    worker = ThreadPoolExecutor(1)  # one video already keeps all the cores busy
    turn = asyncio.Lock()
    reasons = {
        403: "The request names another host, or comes from another site's page",
        408: "The upload stalled",
        413: f"The upload is over {max_bytes / 1e6:g} MB",
        422: "There is no video, or it cannot be read",
        503: f"{max_queue} videos are already waiting",
        507: "The server could not store the upload",
    }
    faults: dict[int | str, Any] = {code: {"model": Fault, "description": why} for code, why in reasons.items()}

    async def in_turn(request: Request, video: UploadFile, work: Callable[[Clip], Result]) -> tuple[Result, list[str]]:
        if (video.size or 0) > max_bytes:
            raise too_large(max_bytes)

        def do() -> tuple[Result, list[str]]:
            with kept_warnings() as warnings, as_clip(video.file, "The upload") as clip:
                return work(clip), [record.getMessage() for record in warnings]

        async with turn:
            if await request.is_disconnected():
                raise HTTPException(408, "The client has gone.")
            return await asyncio.get_running_loop().run_in_executor(worker, do)

    @app.post("/caption", responses=faults)
    async def caption(request: Request, video: Upload) -> Captioned:
        """One sentence for the whole clip, and the chance that it is right."""
        rated, warnings = await in_turn(request, video, lambda clip: captioner.rate(clip.path))
        return Captioned(**rated._asdict(), warnings=warnings)

    @app.post("/describe", responses=faults, response_model_exclude_none=True)
    async def describe(request: Request, video: Upload, details: bool = False) -> Described:
        """A sentence for each shot, with its times in seconds. `details` adds what the front page shows."""
        left_out = {} if details else {"thumbnail": None, "keywords": None}

        def described(clip: Clip) -> Described:
            (cues,) = describe_videos(captioner, [clip.path], None, default_rate)
            if isinstance(cues, AbivirnetError):
                raise cues
            timed = [TimedCaption.model_validate(asdict(cue) | left_out) for cue in cues]
            return Described(cues=timed, warnings=[], unplayable=why_unplayable(clip.path) if details else None)

        answer, warnings = await in_turn(request, video, described)
        return answer.model_copy(update={"warnings": warnings})

    @app.get("/health")
    async def health() -> dict[str, str]:
        """It answers once the model has loaded, however long the queue is."""
        return {"status": "ok", "version": __version__}

    @app.get("/", include_in_schema=False)
    async def front() -> HTMLResponse:
        return HTMLResponse(render("player/upload.html", title="Describe a video", max_bytes=max_bytes))

    @app.exception_handler(AbivirnetError)
    async def unreadable(request: Request, error: AbivirnetError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 422)

    @app.exception_handler(OSError)
    async def not_stored(request: Request, error: OSError) -> JSONResponse:
        log.error(f"An upload could not be stored in {gettempdir()}: {error.strerror}. Make room, or set TMPDIR.")
        return JSONResponse({"detail": f"The server could not store the upload: {error.strerror}."}, 507)

    @app.exception_handler(400)  # a body that does not parse as a form
    @app.exception_handler(RequestValidationError)
    async def no_upload(request: Request, error: Exception) -> JSONResponse:
        if isinstance(error.__cause__, OSError):  # FastAPI blames the form for whatever stops it from reading one
            return await not_stored(request, error.__cause__)
        if isinstance(error, RequestValidationError) and error.errors()[0]["loc"][0] == "query":
            return JSONResponse({"detail": "`details` is true or false."}, 422)
        return JSONResponse({"detail": "Upload a file as the form's field `video`: curl -F video=@clip.mp4"}, 422)

    return app
