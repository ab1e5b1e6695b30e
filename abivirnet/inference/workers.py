"""Runs one kind of work over many files: in this process, or on the workers of a Dask scheduler."""

import copyreg
import threading
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import chdir
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from abivirnet import __version__
from abivirnet.backbones.table import BACKBONES
from abivirnet.base.messages import AbivirnetError, kept_warnings, log
from abivirnet.models.encoders.table import ENCODERS

Item = TypeVar("Item")
Result = TypeVar("Result")
Model = TypeVar("Model")

_TASKS_A_WORKER = 2  # one running and one waiting

# On a worker.
_one_at_a_time = threading.Lock()
_loaded: dict[str, Callable[[Sequence[Any]], Iterator[Any]]] = {}


def spread(
    load: Callable[[], Model],
    do: Callable[[Model, Sequence[Item]], Iterator[Result]],
    items: Sequence[Item],
    scheduler: str | None,
    per_task: int = 1,
) -> Iterator[tuple[int, Result | AbivirnetError]]:
    """Yields each item's index and result, as soon as it is ready. `do` gives the results of some items in turn.

    `load` is called once in each process that has something to do.
    """
    if not (scheduler and items):
        yield from enumerate(do(load(), items) if items else ())
        return
    with _connect(scheduler) as client:
        from distributed.comm import CommClosedError

        try:
            yield from _on_workers(client, _Shipment.of(load, do), items, per_task)
        except (CancelledError, CommClosedError):
            raise AbivirnetError(f"The scheduler at {scheduler} was lost. Start it again, and then this.") from None


def _on_workers(client: Any, shipment: "_Shipment", items: Sequence[Any], per_task: int) -> Iterator[tuple[int, Any]]:
    from distributed import KilledWorker, wait

    def submit(part: slice) -> Any:
        return client.submit(_do, shipment, _Task(items[part]), pure=False)

    parts = (slice(start, start + per_task) for start in range(0, len(items), per_task))
    running: dict[Any, slice] = {}
    suspects: list[int] = []
    while True:
        if not (workers := len(client.nthreads())):
            log.info("Waiting for a worker to join the scheduler.")
        room = max(_TASKS_A_WORKER * max(workers, 1) - len(running), 0)
        running |= {submit(part): part for part in islice(parts, room)}
        if not running:
            break
        for future in wait(list(running), return_when="FIRST_COMPLETED").done:
            part = running.pop(future)
            try:
                yield from enumerate(_received(future), part.start)
            except KilledWorker:  # Dask has already tried it on others
                suspects += range(len(items))[part]
    for index in suspects:  # one at a time, since Dask also blames whatever was waiting on a worker that died
        try:
            yield index, _received(submit(slice(index, index + 1)))[0]
        except KilledWorker:
            yield index, AbivirnetError(f"Every worker died on {items[index]}. Give them more memory.")


def _received(future: Any) -> list[Any]:
    results, messages = future.result()
    for level, message in messages:
        log.log(level, message)
    return results


def in_order(results: Iterable[tuple[int, Result]]) -> Generator[Result, None, None]:
    """Holds each result back until those before it have come."""
    early = {}
    due = 0
    for index, result in results:
        early[index] = result
        while due in early:
            yield early.pop(due)
            due += 1


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise AbivirnetError('A scheduler needs Dask. In the checkout, run: pip install -e ".[dask]"') from None
    try:
        return Client(scheduler)  # the default one while it is open, which `wait` needs
    except (OSError, ValueError):
        raise AbivirnetError(
            f"No Dask scheduler answers at {scheduler}. Start one, and give the address that it prints."
        ) from None


@dataclass(frozen=True)
class _Task:
    """Keeps Dask from reading the items' tuples and lists as parts of a graph."""

    items: Sequence[Any]


@dataclass(frozen=True)
class _Shipment:
    """The work, with what a worker needs to do it as this process would. It is sent, and never stored."""

    key: str
    version: str
    folder: Path
    content: bytes

    @classmethod
    def of(cls, load: Any, do: Any) -> "_Shipment":
        import cloudpickle

        # Python 3.11's holds a lock, so a class from the user's config.py that has one could not be sent.
        copyreg.pickle(cached_property, lambda one: (cached_property, (one.func,), {"attrname": one.attrname}))
        content = cloudpickle.dumps((load, do, BACKBONES, ENCODERS))  # the tables hold the user's own classes
        return cls(uuid.uuid4().hex, __version__, Path.cwd(), content)

    def do(self, items: Sequence[Any]) -> list[Any]:
        import cloudpickle

        if self.version != __version__:
            raise AbivirnetError(f"A worker has abivirnet {__version__}, not {self.version}. Install the same on all.")
        if not self.folder.is_dir():
            raise AbivirnetError(f"A worker cannot see {self.folder}. Run this in a folder that the machines share.")
        with chdir(self.folder):
            if self.key not in _loaded:
                _loaded.clear()  # the last job's model
                load, do, backbones, encoders = cloudpickle.loads(self.content)
                BACKBONES.update(backbones)
                ENCODERS.update(encoders)
                _loaded[self.key] = partial(do, load())
            return list(_loaded[self.key](items))


def _do(shipment: _Shipment, task: _Task) -> tuple[list[Any], list[tuple[int, str]]]:
    """Runs on a worker. Returns the results, and the warnings for the user."""
    with _one_at_a_time, kept_warnings() as warnings:
        return shipment.do(task.items), [(record.levelno, record.getMessage()) for record in warnings]
