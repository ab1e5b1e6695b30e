"""The life of a run's folder, for captioners and motion networks alike: locked, started or resumed, and finished."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Protocol

from abivirnet.base.files import locked
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.base.outputs import adopt, check_replaceable
from abivirnet.data.splits import SPLITS
from abivirnet.migration.runs import add_missing_receipts
from abivirnet.training.history import CHECKPOINT_FILE, HISTORY_FILE, OWN_HISTORY_FILE

FINISHED_FILE = "finished"
REPORT_FILE = "report.html"
GENERAL_SKILL_FILE = "general_skill.json"
REPLACEMENT = ".replacement"  # where a run that will overwrite a model trains
_MOVING = ".moving"  # the same, once the old run is gone
SAMPLES_FILE = "samples.txt"


def result_files(split: str) -> list[str]:
    return [f"{split}_{kind}" for kind in ("captions.txt", "captions.json", "scores.json", "tallies.json")]


_OUTPUTS = (REPORT_FILE, HISTORY_FILE, GENERAL_SKILL_FILE, SAMPLES_FILE, *chain(*map(result_files, SPLITS)))
# The checkpoint goes first, so that a kill while these are removed leaves nothing to go on from.
_WRITTEN = (CHECKPOINT_FILE, "model", "tensorboard", FINISHED_FILE, OWN_HISTORY_FILE, *_OUTPUTS)


class Record(Protocol):
    """What a run is trained from, as its folder records it."""

    @property
    def files(self) -> Iterable[str]:
        """Those that `write` writes."""

    def is_in(self, folder: Path) -> bool:
        """Whether the folder holds a run of this kind."""

    def differences(self, folder: Path) -> list[str]:
        """What keeps the folder's run from being this one."""

    def write(self, folder: Path) -> None: ...

    def refusal(self, folder: Path, differences: list[str]) -> AbivirnetError: ...


@contextmanager
def claim(folder: Path, record: Record, overwrite: bool) -> Iterator[Path | None]:
    """Yields where to train, or None if this very run is finished.

    An unfinished run is never started again, and a model is replaced only by one that has finished training.
    """
    with locked(folder / ".lock", f"Another process is training in {folder}. Wait, or choose another folder."):
        for scratch in [*folder.glob(".partial-*"), *folder.glob("model/**/.partial-*")]:  # of a killed process
            scratch.unlink()
        _move_replacement_in(folder, record)  # a kill may have cut that short
        differences = record.differences(folder)
        if differences and has_model(folder) and not overwrite:
            raise record.refusal(folder, differences)
        replaces = has_model(folder) and overwrite and (differences or is_finished(folder))
        place = folder / REPLACEMENT if replaces else folder
        _adopt_earlier_outputs(place)
        if record.differences(place) or (is_finished(place) and not has_model(place)):
            _check_unclaimed(place, record, overwrite)
            _clear(place, record)
            record.write(place)
        yield None if is_finished(place) else place
        (place / FINISHED_FILE).touch()  # also when it is used again: `find_run` takes the one used last
        (place / CHECKPOINT_FILE).unlink(missing_ok=True)
        _move_replacement_in(folder, record)


def check_outputs(folder: Path, names: Iterable[str], overwrite: bool) -> None:
    _adopt_earlier_outputs(folder)
    for name in names:
        check_replaceable(folder / name, overwrite, "Move it away.")  # OVERWRITE may also train again


def _adopt_earlier_outputs(folder: Path) -> None:
    if has_model(folder) and (is_finished(folder) or (folder / CHECKPOINT_FILE).exists()):
        add_missing_receipts(folder, _OUTPUTS)


def _adopt_all(folder: Path) -> None:
    for path in filter(Path.is_file, (folder / name for name in _OUTPUTS)):
        adopt(path)


def _check_unclaimed(folder: Path, record: Record, overwrite: bool) -> None:
    """Before a run starts, since it would replace these, and a later one would remove them."""
    check_outputs(folder, _OUTPUTS, overwrite)
    if overwrite:
        _adopt_all(folder)
    elif not record.is_in(folder):
        for path in filter(Path.exists, (folder / name for name in (*_WRITTEN, *record.files))):
            if path.name not in _OUTPUTS:
                raise AbivirnetError(f"A run would replace your {path}. Move it away, or choose another folder.")


def _move_replacement_in(folder: Path, record: Record) -> None:
    """Can be stopped at any point, and begun again."""
    if is_finished(folder / REPLACEMENT):
        _clear(folder, record)
        (folder / REPLACEMENT).rename(folder / _MOVING)
    if (moving := folder / _MOVING).exists():
        for source in sorted(filter(Path.is_file, moving.rglob("*")), key=lambda path: path.name == FINISHED_FILE):
            target = folder / source.relative_to(moving)
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
        shutil.rmtree(moving)
        log.info(f"The new model has replaced the old one, in {folder / 'model'}.")


def has_model(folder: Path) -> bool:
    return (folder / "model").exists()


def is_finished(folder: Path) -> bool:
    return (folder / FINISHED_FILE).exists()


def _clear(folder: Path, record: Record) -> None:
    """Removes only what a run writes, since the folder may hold the user's other files."""
    if not record.is_in(folder):
        return
    for path in (folder / name for name in _WRITTEN):
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
