"""The life of a run's folder, for captioners and motion networks alike: locked, started or resumed, and finished."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout

from abivirnet._messages import AbivirnetError
from abivirnet.data.splits import SPLITS

FINISHED_FILE = "finished"
REPORT_FILE = "report.html"

# The checkpoint goes first, so that a kill while these are removed leaves nothing to go on from.
_WRITTEN = (
    *("checkpoint.npz", "model", "tensorboard", FINISHED_FILE, REPORT_FILE, "history.csv", "samples.txt"),
    *(f"{split}_{kind}" for split in SPLITS for kind in ("captions.txt", "scores.json", "tallies.json")),
)


class Record(Protocol):
    """What a run is trained from, as its folder records it."""

    def is_in(self, folder: Path) -> bool:
        """Whether the folder holds a run of this kind."""

    def differences(self, folder: Path) -> list[str]:
        """What keeps the folder's run from being this one."""

    def write(self, folder: Path) -> None: ...

    def refusal(self, folder: Path, differences: list[str]) -> AbivirnetError: ...


@contextmanager
def claim(folder: Path, record: Record, overwrite: bool) -> Iterator[Path | None]:
    """Yields where to train, or None if this very run is finished. An unfinished one is never started again."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise AbivirnetError(f"Another process is training in {folder}. Wait, or choose another folder.") from None
    with lock:
        for scratch in [*folder.glob(".partial-*"), *folder.glob("model/**/.partial-*")]:  # of a killed process
            scratch.unlink()
        differences = record.differences(folder)
        if differences and has_model(folder) and not overwrite:
            raise record.refusal(folder, differences)
        if differences or (is_finished(folder) and (overwrite or not has_model(folder))):
            _clear(folder, record)
            record.write(folder)
        yield None if is_finished(folder) else folder
        (folder / FINISHED_FILE).touch()  # also when it is used again: `find_run` takes the one used last
        (folder / "checkpoint.npz").unlink(missing_ok=True)


def has_model(folder: Path) -> bool:
    return (folder / "model").exists()


def is_finished(folder: Path) -> bool:
    return (folder / FINISHED_FILE).exists()


def _clear(folder: Path, record: Record) -> None:
    """Removes only what a run writes, since the folder may hold the user's other files."""
    for path in (folder / name for name in _WRITTEN if record.is_in(folder)):
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
