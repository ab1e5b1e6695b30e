"""What users are told: errors, log messages and progress bars. Standard output is left to results."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from logging.handlers import BufferingHandler
from typing import Any

from tqdm import tqdm

log = logging.getLogger("abivirnet")
_keepers: ContextVar[tuple[logging.Handler, ...]] = ContextVar("keepers", default=())

_LOG_INTERVAL = 15  # seconds
_BREAKS = str.maketrans({mark: ascii(mark)[1:-1] for mark in "\t\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"})


class AbivirnetError(Exception):
    """A fault in the user's files, settings or machine. The message names the cause and the fix."""


class Diverged(AbivirnetError):
    """The loss is no longer finite."""


def on_one_line(name: str) -> str:
    """With its tabs and line breaks written as Python writes them."""
    return name.translate(_BREAKS)


def some_of(names: Iterable[str], count: int = 3) -> str:
    """The first few names, for a message."""
    shown = list(map(on_one_line, islice(names, count + 1)))
    return ", ".join(shown[:count]) + (", ..." if len(shown) > count else "")


@contextmanager
def kept_warnings() -> Iterator[list[logging.LogRecord]]:
    """Yields a list that the block's warnings and errors are added to, for a user who is elsewhere.

    Another thread's are added only if it runs in a copy of this context, so that no user gets another's.
    """
    handler = BufferingHandler(capacity=1 << 30)
    handler.setLevel(logging.WARNING)
    handler.addFilter(lambda record: handler in _keepers.get())
    token = _keepers.set((*_keepers.get(), handler))
    log.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        log.removeHandler(handler)
        _keepers.reset(token)


class _LoggedBar(tqdm):
    """For a file or a pipe, where a bar cannot be redrawn: a plain line now and then."""

    _logged = 0.0

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        elapsed = self.format_dict["elapsed"]
        if msg is None and self.n and elapsed >= self._logged + _LOG_INTERVAL:
            self._logged = elapsed
            log.info(str(self))

    def clear(self, nolock: bool = False) -> None:
        pass


def progress(items: Iterable[Any] | None, label: str, unit: str, total: int | None = None) -> tqdm:
    """A bar that shows only once the work has proved long."""
    if sys.stderr.isatty():
        return tqdm(items, label, total, unit=unit, delay=1, leave=False)
    return _LoggedBar(items, label, total, unit=unit, leave=False)
