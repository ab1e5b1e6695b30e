"""A run's folder: which one some settings belong to, and what may be overwritten."""

import hashlib
import itertools
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from abivirnet._errors import AbivirnetError
from abivirnet._files import read_text, write_text
from abivirnet._progress import log
from abivirnet.data import Dataset
from abivirnet.data.splits import SPLITS
from abivirnet.pipeline.loading import load_settings, read_config
from abivirnet.pipeline.models import model_folder
from abivirnet.pipeline.settings import Settings
from abivirnet.search import SearchOptions

SETTINGS_FILE, DATA_FILE, FINISHED_FILE = "settings.yaml", "data.sha256", "finished"
REPORT_FILE = "report.html"
_HEADER = "# The settings of this run, as abivirnet resolved them.\n"

# A run can be used again under other values of these.
_NOT_TRAINING = {"MODE", "STORE_PATH", "OVERWRITE", "CACHE_PATH", "SAMPLES_SHOWN", "PRECISION", "JIT_COMPILE"}
_NOT_TRAINING |= {"TUNE_TRIALS", "TUNE_SPACE", "DISTRIBUTE", "SCHEDULER"}
_DATA = {"DATA_ROOT_PATH", "VIDEOS", "CAPTIONS", "ID_MAPPING", "LANGUAGE", "FEATURE_FILES"}
_DATA |= {"SPLIT", "SPLIT_LISTS", "SPLIT_SEED", "VAL_FRACTION", "TEST_FRACTION", "SPLIT_BY_FILM", "CHARACTER_NAMES"}
_SEARCH = {field.name.upper() for field in fields(SearchOptions)} - {"SEED"}


def check_store_path(settings: Settings) -> None:
    """Refuses a STORE_PATH that is taken, as far as that can be told before any features are extracted."""
    folder = settings.STORE_PATH
    if folder is None:
        return
    if (folder / SETTINGS_FILE).exists() and not _is_run(folder):
        raise AbivirnetError(f"A run would replace your {folder / SETTINGS_FILE}. Choose another STORE_PATH.")
    if settings.INIT_MODEL and model_folder(settings.INIT_MODEL).resolve() == (folder / "model").resolve():
        raise AbivirnetError(f"STORE_PATH {folder} holds INIT_MODEL, which would be lost. Choose another.")
    for weights in filter(None, map(settings.weights_of, settings.FEATURE_NAMES)):
        if weights.resolve().is_relative_to((folder / "model").resolve()) or weights.resolve() == folder.resolve():
            raise AbivirnetError(f"STORE_PATH {folder} holds BACKBONE_WEIGHTS, which would be lost. Choose another.")
    if (folder / "model").exists() and not settings.OVERWRITE and (changed := _changed_settings(folder, settings)):
        raise _taken(folder, f"had other settings ({', '.join(changed)})")


@contextmanager
def claim_run(settings: Settings, dataset: Dataset) -> Iterator[tuple[Path, bool]]:
    """Yields the folder to train in, locked, and whether it already holds this very run, finished.

    An unfinished run with the same settings and data is always gone on with, never started again.
    """
    check_store_path(settings)
    digest = _data_digest(dataset, settings.INIT_MODEL)

    def is_same(folder: Path) -> bool:
        marker = folder / DATA_FILE
        return marker.exists() and read_text(marker) == digest and not _changed_settings(folder, settings)

    candidates = _candidates(settings)
    folder = settings.STORE_PATH or next(filter(is_same, candidates), None) or _new_folder(candidates, settings)
    with locked(folder):
        same, finished = is_same(folder), (folder / FINISHED_FILE).exists()
        if not same and (folder / "model").exists() and not settings.OVERWRITE:
            raise _taken(folder, "had other data")
        if not same or (finished and (settings.OVERWRITE or not (folder / "model").exists())):
            _start_afresh(folder, settings)
            write_text(folder / DATA_FILE, digest)
        yield folder, (folder / FINISHED_FILE).exists()
        finish(folder)  # also when it is used again: `find_run` takes the one used last


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps other processes out of a run's folder, and clears away what a killed one left."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise AbivirnetError(
            f"Another process is training in {folder}. Wait for it, or choose another folder."
        ) from None
    with lock:
        for scratch in [*folder.glob(".partial-*"), *folder.glob("model/**/.partial-*")]:
            scratch.unlink()
        yield


def finish(folder: Path) -> None:
    (folder / FINISHED_FILE).touch()
    (folder / "checkpoint.npz").unlink(missing_ok=True)


def _new_folder(candidates: list[Path], settings: Settings) -> Path:
    new = next(folder for folder in candidates if not folder.exists())
    for folder in candidates:
        if (folder / "model").exists() and not (folder / FINISHED_FILE).exists():
            changed = ", ".join(_changed_settings(folder, settings)) or "the data"
            log.warning(f"{folder} is unfinished, but {changed} changed, so a new run starts in {new}.")
    return new


def _taken(folder: Path, reason: str) -> AbivirnetError:
    return AbivirnetError(
        f"{folder} already holds a model, from a run that {reason}. "
        "Choose another STORE_PATH, or set OVERWRITE=True to replace it."
    )


def find_run(settings: Settings) -> Path:
    """STORE_PATH, or else the default folder with these settings that was last trained or used again."""
    trained = [folder for folder in _candidates(settings) if (folder / "model").exists()]
    changes = {folder: [] if settings.STORE_PATH else _changed_settings(folder, settings) for folder in trained}
    allowed = ([], ["SEED"]) if settings.MODE == "sampling" else ([],)  # there, the seed is also that of the draws

    def preference(folder: Path) -> tuple[bool, int]:
        marker = folder / FINISHED_FILE
        return not changes[folder], marker.stat().st_mtime_ns if marker.exists() else 0

    folder = max((folder for folder in trained if changes[folder] in allowed), key=preference, default=None)
    if folder is None:
        others = f" Other settings made {', '.join(map(str, trained))}." if trained else ""
        where = f"in {settings.STORE_PATH}" if settings.STORE_PATH else "for these settings"
        raise AbivirnetError(f"There is no trained model {where}.{others} Train one, or set STORE_PATH to a run.")
    if _is_run(folder) and not (folder / FINISHED_FILE).exists():
        log.warning(f"{folder} did not finish training. Using its best model so far.")
    return folder


def results_folder(settings: Settings, model: Path | None) -> Path | None:
    """Where an evaluation may be saved without replacing that of another model, or of other data."""
    for folder in _candidates(settings):
        if model is not None and (folder / "model").resolve() == model_folder(model).resolve():
            if changed := [key for key in _changed_settings(folder, settings) if key in _DATA]:
                log.warning(
                    f"{', '.join(changed)} differ from those of {folder}, so the model may have been trained on these "
                    "clips. The scores are not saved."
                )
                return None
            return folder
    return settings.STORE_PATH if settings.STORE_PATH and not (settings.STORE_PATH / "model").exists() else None


def _candidates(settings: Settings) -> list[Path]:
    """STORE_PATH, or `runs/<name>`, `runs/<name>-2` and so on, up to one past the last that exists."""
    if settings.STORE_PATH:
        return [settings.STORE_PATH]
    name = settings.CAPTIONS[0].stem if settings.CAPTIONS else "demo"
    existing = {path.name for path in Path("runs").glob("*")}
    numbers = [
        int(tail) for head, _, tail in (n.rpartition("-") for n in existing) if head == name and tail.isdecimal()
    ]
    names = itertools.chain([name], (f"{name}-{number}" for number in sorted({*numbers, max(numbers, default=1) + 1})))
    return [Path("runs", name) for name in names]


def run_settings(folder: Path) -> dict[str, Any]:
    """What a run was trained with, as plain values. Empty for any other folder."""
    return read_config(folder / SETTINGS_FILE) if _is_run(folder) else {}


def _is_run(folder: Path) -> bool:
    return (folder / SETTINGS_FILE).is_file() and read_text(folder / SETTINGS_FILE).startswith(_HEADER)


def _changed_settings(folder: Path, settings: Settings) -> list[str]:
    try:
        saved, current = _dump(load_settings(folder / SETTINGS_FILE)), _dump(settings)
    except AbivirnetError:
        return [f"its {SETTINGS_FILE} cannot be read"]
    ignored = _NOT_TRAINING | _SEARCH
    if settings.MODE == "training" and not (folder / FINISHED_FILE).exists():
        ignored -= {"BEAM_SIZE", "LENGTH_PENALTY"}  # validation scores must stay comparable
    if settings.MODE == "training" and settings.OBJECTIVE == "self_critical":
        ignored -= {"TEMPERATURE", "TOP_K", "TOP_P"}
    return [key for key in current if key not in ignored and saved[key] != current[key]]


def _dump(settings: Settings) -> dict[str, Any]:
    return settings.model_dump(mode="json")


def _start_afresh(folder: Path, settings: Settings) -> None:
    """Removes only what a run writes, since the folder may hold the user's other files."""
    if _is_run(folder):
        for name in (DATA_FILE, "checkpoint.npz"):  # first, so that a kill now leaves nothing to go on from
            (folder / name).unlink(missing_ok=True)
        for name in ("model", "tensorboard"):
            shutil.rmtree(folder / name, ignore_errors=True)
        results = [f"{split}_{kind}" for split in SPLITS for kind in ("captions.txt", "scores.json", "tallies.json")]
        for name in (FINISHED_FILE, REPORT_FILE, "history.csv", "samples.txt", *results):
            (folder / name).unlink(missing_ok=True)
    saved = _dump(settings) | {"STORE_PATH": str(folder), "OVERWRITE": False, "SCHEDULER": None}
    write_text(folder / SETTINGS_FILE, _HEADER + yaml.safe_dump(saved, sort_keys=False, allow_unicode=True))


def _data_digest(dataset: Dataset, start: Path | None) -> str:
    """Covers the train and validation captions, their features, and any model that it started from."""
    digest = hashlib.sha256((model_folder(start) / "model.keras").read_bytes() if start else b"")
    for split in ("train", "val"):
        digest.update(json.dumps(dataset.references(split)).encode())
        for clip in dataset.splits[split]:
            digest.update(dataset.features(clip).tobytes())
    return digest.hexdigest()
