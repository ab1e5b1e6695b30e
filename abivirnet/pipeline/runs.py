"""A run's folder: which one some settings belong to, and what may be overwritten."""

import hashlib
import itertools
import json
import shutil
from pathlib import Path
from typing import Any

import yaml

from abivirnet._errors import AbivirnetError
from abivirnet._files import read_text, write_text
from abivirnet.data import Dataset
from abivirnet.pipeline.loading import load_settings
from abivirnet.pipeline.settings import Settings

SETTINGS_FILE, FINISHED_FILE = "settings.yaml", "finished"

# A run can be used again under other values of these.
_NOT_TRAINING = {"MODE", "STORE_PATH", "OVERWRITE", "CACHE_PATH", "SAMPLES_SHOWN", "PRECISION", "JIT_COMPILE"}
_SEARCH = {"SAMPLING", "BEAM_SIZE", "LENGTH_PENALTY", "TEMPERATURE", "TOP_K", "TOP_P", "N_BEST"}


def claim_run(settings: Settings, dataset: Dataset) -> tuple[Path, bool]:
    """The folder to train in, and whether it already holds this very run, finished."""
    for folder in _candidates(settings):
        changed = _changed_settings(folder, settings)
        if not (folder / "model").exists() or (settings.OVERWRITE and (settings.STORE_PATH or not changed)):
            _start_afresh(folder, settings)
            return folder, False
        finished = folder / FINISHED_FILE
        if not changed and finished.exists() and read_text(finished) == _data_digest(dataset):
            return folder, True
    reason = f"other settings ({', '.join(changed)})" if changed else "other data, or was interrupted"
    raise AbivirnetError(
        f"{folder} already holds a model, from a run that had {reason}. "
        "Choose another STORE_PATH, or set OVERWRITE=True to replace it."
    )


def mark_finished(folder: Path, dataset: Dataset) -> None:
    write_text(folder / FINISHED_FILE, _data_digest(dataset))


def find_run(settings: Settings) -> Path:
    """STORE_PATH, or else the latest default folder that was trained with these settings."""
    trained = [folder for folder in _candidates(settings) if (folder / "model").exists()]
    matching = [folder for folder in trained if settings.STORE_PATH or not _changed_settings(folder, settings)]
    if not matching:
        others = f" Other settings made {', '.join(map(str, trained))}." if trained else ""
        where = f"in {settings.STORE_PATH}" if settings.STORE_PATH else "for these settings"
        raise AbivirnetError(f"There is no trained model {where}.{others} Train one, or set STORE_PATH to a run.")
    return matching[-1]


def model_folder(path: Path) -> Path:
    """A run's folder stands for the model in it."""
    return path / "model" if (path / "model").is_dir() else path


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


def _changed_settings(folder: Path, settings: Settings) -> list[str]:
    if not (folder / SETTINGS_FILE).exists():
        return [f"it has no {SETTINGS_FILE}"]
    saved, current = _dump(load_settings(folder / SETTINGS_FILE)), _dump(settings)
    return [key for key in current if key not in _NOT_TRAINING | _SEARCH and saved[key] != current[key]]


def _dump(settings: Settings) -> dict[str, Any]:
    return settings.model_dump(mode="json")


def _start_afresh(folder: Path, settings: Settings) -> None:
    """Removes only what a run writes, since the folder may hold the user's other files."""
    if (folder / SETTINGS_FILE).exists():
        for name in ("model", "tensorboard"):
            shutil.rmtree(folder / name, ignore_errors=True)
        results = [f"{split}_{kind}" for split in ("train", "val", "test") for kind in ("captions.txt", "scores.json")]
        for name in (FINISHED_FILE, "history.csv", "samples.txt", *results):
            (folder / name).unlink(missing_ok=True)
    saved = _dump(settings) | {"STORE_PATH": str(folder), "OVERWRITE": False}
    write_text(folder / SETTINGS_FILE, yaml.safe_dump(saved, sort_keys=False, allow_unicode=True))


def _data_digest(dataset: Dataset) -> str:
    """Covers all that training saw: the train and validation captions, and their features."""
    digest = hashlib.sha256()
    for split in ("train", "val"):
        digest.update(json.dumps(dataset.references(split)).encode())
        for clip in dataset.splits[split]:
            digest.update(dataset.features(clip).tobytes())
    return digest.hexdigest()
