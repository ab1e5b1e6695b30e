"""The work on one upload, which reports its progress, and ends early if its client leaves or the server stops."""

import asyncio
import threading
import traceback
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import IO, Generic, TypeVar

from fastapi import HTTPException, Request
from pydantic import BaseModel

from abivirnet.base.messages import kept_warnings
from abivirnet.server.limits import stopping
from abivirnet.server.turns import Turns
from abivirnet.video.clip import Clip
from abivirnet.video.in_memory import as_clip
from abivirnet.video.scan import Advance

_REPORT_SECONDS = 0.5


class Answer(BaseModel):
    warnings: list[str] = []


class Progress(BaseModel):
    seconds: float = 0
    length: float | None = None


Result = TypeVar("Result", bound=Answer)
Work = Callable[[Clip, Advance], Result]


class Job(Generic[Result]):
    """It begins once it has one of the `places`, which jobs of its kind share."""

    def __init__(
        self,
        upload: IO[bytes],
        work: Work[Result],
        places: threading.Semaphore,
        turns: Turns,
        is_stopping: Callable[[], bool],
    ) -> None:
        self._places = places
        self._turns = turns
        self._is_stopping = is_stopping
        self._is_abandoned = False
        self._progress: Progress | None = None
        thread = ThreadPoolExecutor(1)
        self._future = asyncio.wrap_future(thread.submit(self._run, upload, work))
        self._future.add_done_callback(lambda done: done.exception())  # or asyncio logs one that no client awaits
        thread.shutdown(wait=False)

    async def progress(self, request: Request) -> AsyncIterator[Progress]:
        """Yields until the job has ended. The job is abandoned if this is not read to its end."""
        try:
            while not (await asyncio.wait([self._future], timeout=_REPORT_SECONDS))[0]:
                if await request.is_disconnected():
                    self._is_abandoned = True
                elif self._progress:
                    yield self._progress
        finally:
            self._is_abandoned = True

    def result(self) -> Result:
        """Once `progress` has ended."""
        return self._future.result()

    def _run(self, upload: IO[bytes], work: Work[Result]) -> Result:
        # The copy is made before its turn, so that a large one holds nobody up.
        with kept_warnings() as warnings, as_clip(upload, "The upload") as clip, self._place(), self._turns.taken():
            self._check_wanted()
            try:
                answer = work(clip, self._advance)
            except Exception as error:
                traceback.clear_frames(error.__traceback__)  # which hold the decoder and its frames
                raise
            return answer.model_copy(update={"warnings": [record.getMessage() for record in warnings]})

    @contextmanager
    def _place(self) -> Iterator[None]:
        while not self._places.acquire(timeout=_REPORT_SECONDS):
            self._check_wanted()
        try:
            yield
        finally:
            self._places.release()

    def _advance(self, seconds: float, length: float | None) -> None:
        self._progress = Progress(seconds=round(seconds, 1), length=length)
        self._turns.give_way()
        self._check_wanted()

    def _check_wanted(self) -> None:
        if self._is_stopping():
            raise stopping()
        if self._is_abandoned:
            raise HTTPException(408, "The client has gone.")
