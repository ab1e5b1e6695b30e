"""Shares the model among requests. Each job has a thread, and one runs at a time."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

_SLICE_SECONDS = 0.15  # that a long job keeps its turn for, so that steady traffic does not stop it


class Turns:
    """First come, first served. A long job gives way often, and those that are under way take turns as one.

    So a new job never waits for more than one slice of a long one, and none is starved.
    """

    def __init__(self) -> None:
        self._model = _Queue()
        self._under_way = _Queue()
        self._thread = threading.local()

    @contextmanager
    def taken(self) -> Iterator[None]:
        self._thread.is_under_way = False
        self._wait()
        try:
            yield
        finally:
            self._leave()

    def give_way(self) -> None:
        """Inside `taken`, lets those that are waiting go first, once this job has had its slice."""
        if time.monotonic() - self._thread.since < _SLICE_SECONDS:
            return
        self._leave()
        self._thread.is_under_way = True
        self._under_way.join()
        self._wait()

    def _wait(self) -> None:
        self._model.join()
        self._thread.since = time.monotonic()

    def _leave(self) -> None:
        self._model.leave()
        if self._thread.is_under_way:
            self._under_way.leave()


class _Queue:
    """A lock that is handed on in order. Python's own may go straight back to the thread that released it."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._threads: deque[int] = deque()

    def join(self) -> None:
        with self._changed:
            self._threads.append(thread := threading.get_ident())
            self._changed.wait_for(lambda: self._threads[0] == thread)

    def leave(self) -> None:
        with self._changed:
            self._threads.popleft()
            self._changed.notify_all()
