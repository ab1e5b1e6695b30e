"""Refuses an upload that is too large, too slow or one too many, before it has been stored."""

import asyncio
import time
from collections.abc import Callable

from fastapi import HTTPException, UploadFile
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# A client that stops sending, or trickles, would otherwise keep its place in the queue.
_LONGEST_PAUSE = 30  # seconds
_SLOWEST_RATE = 50_000  # bytes a second, on average, after that pause

_FORM_BYTES = 16_384  # allowed besides the video, for the form around it


def _too_large(max_bytes: int) -> HTTPException:
    return HTTPException(413, f"The upload is over the limit of {max_bytes / 1e6:g} MB. Send a smaller video.")


def check_size(upload: UploadFile, max_bytes: int) -> None:
    """Exactly, whereas `Limits` allows for the form around it."""
    if (upload.size or 0) > max_bytes:
        raise _too_large(max_bytes)


def stopping() -> HTTPException:
    return HTTPException(503, "The server is stopping. Send the video again once it is back.")


class Limits:
    def __init__(self, app: ASGIApp, max_bytes: int, max_queue: int, is_stopping: Callable[[], bool]) -> None:
        self._is_stopping = is_stopping
        self._app = app
        self._max_bytes = max_bytes
        self._max_queue = max_queue
        self._in_hand = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] not in ("POST", "PUT"):
            return await self._app(scope, receive, send)
        if scope["method"] == "PUT":  # a correction, which does not wait behind videos
            return await self._app(scope, self._limited(receive), send)
        if refusal := self._refusal(scope):
            return await JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)(
                scope, receive, send
            )
        self._in_hand += 1
        try:
            await self._app(scope, self._limited(receive), send)
        finally:
            self._in_hand -= 1

    def _refusal(self, scope: Scope) -> HTTPException | None:
        if int(Headers(scope=scope).get("content-length", 0)) > self._max_bytes + _FORM_BYTES:
            return _too_large(self._max_bytes)
        if self._in_hand > self._max_queue:  # one of them is not waiting, but being worked on
            detail = f"The queue is full, at {self._max_queue} video(s). Try again shortly."
            return HTTPException(503, detail, {"Retry-After": "1"})
        return None

    def _limited(self, receive: Receive) -> Receive:
        """A client need not state its length."""
        received = 0
        has_more = True
        started = time.monotonic()

        async def limited() -> Message:
            nonlocal received, has_more
            if not has_more:
                return await receive()
            if self._is_stopping():
                raise stopping()
            behind = max(0, time.monotonic() - started - received / _SLOWEST_RATE)
            try:
                message = await asyncio.wait_for(receive(), _LONGEST_PAUSE - behind)
            except TimeoutError:
                raise HTTPException(408, "The upload stalled, or is too slow. Send it again.") from None
            has_more = message.get("more_body", False)
            received += len(message.get("body", b""))
            if received > self._max_bytes + _FORM_BYTES:
                raise _too_large(self._max_bytes)
            return message

        return limited
