"""What a captioner's run was trained from: its `settings.yaml`, and a hash of its data."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from abivirnet._files import read_text, write_text
from abivirnet._messages import AbivirnetError
from abivirnet._options import settings_of
from abivirnet.data import Dataset
from abivirnet.inference.trained_models import model_folder
from abivirnet.runs.folder import is_finished
from abivirnet.search import SearchOptions
from abivirnet.settings import Settings, load_settings
from abivirnet.settings.config_files import read_config
from abivirnet.settings.options import RunOptions, TuningOptions

SETTINGS_FILE = "settings.yaml"
_DATA_FILE = "data.sha256"
_HEADER = "# The settings of this run, as abivirnet resolved them.\n"

# A run can be used again under other values of these.
_NOT_TRAINING = {*settings_of(RunOptions), *settings_of(TuningOptions), *settings_of(SearchOptions), "SAMPLES_SHOWN"}
_NOT_TRAINING -= {"PRESET", "MAX_CAPTION_LENGTH"}


@dataclass(frozen=True)
class CaptionRecord:
    """A `folder.Record`."""

    settings: Settings
    data: str = ""  # empty while it is not known

    def is_in(self, folder: Path) -> bool:
        return is_run(folder)

    def differences(self, folder: Path) -> list[str]:
        is_same_data = (folder / _DATA_FILE).exists() and read_text(folder / _DATA_FILE) == self.data
        return changed_settings(folder, self.settings) or ([] if is_same_data else ["the data"])

    def write(self, folder: Path) -> None:
        saved = self.settings.model_dump(mode="json") | {
            "STORE_PATH": str(folder),
            "OVERWRITE": False,
            "SCHEDULER": None,
        }
        write_text(folder / SETTINGS_FILE, _HEADER + yaml.safe_dump(saved, sort_keys=False, allow_unicode=True))
        write_text(folder / _DATA_FILE, self.data)

    def refusal(self, folder: Path, differences: list[str]) -> AbivirnetError:
        other = "data" if differences == ["the data"] else f"settings ({', '.join(differences)})"
        return AbivirnetError(
            f"{folder} already holds a model, from a run that had other {other}. "
            "Choose another STORE_PATH, or set OVERWRITE=True to replace it."
        )


def is_run(folder: Path) -> bool:
    return (folder / SETTINGS_FILE).is_file() and read_text(folder / SETTINGS_FILE).startswith(_HEADER)


def run_settings(folder: Path) -> dict[str, Any]:
    """What a run was trained with, as plain values. Empty for any other folder."""
    return read_config(folder / SETTINGS_FILE) if is_run(folder) else {}


def changed_settings(folder: Path, settings: Settings) -> list[str]:
    try:
        saved = load_settings(folder / SETTINGS_FILE).model_dump(mode="json")
    except AbivirnetError:
        return [f"its {SETTINGS_FILE} cannot be read"]
    ignored = _NOT_TRAINING
    if settings.MODE == "training" and not is_finished(folder):
        ignored = ignored - {"BEAM_SIZE", "LENGTH_PENALTY"}  # validation scores must stay comparable
    if settings.MODE == "training" and settings.OBJECTIVE == "self_critical":
        ignored = ignored - {"TEMPERATURE", "TOP_K", "TOP_P"}
    return [
        key for key, value in settings.model_dump(mode="json").items() if key not in ignored and saved[key] != value
    ]


def data_digest(dataset: Dataset, start: Path | None) -> str:
    """Covers the train and validation captions, their features, and any model that it started from."""
    digest = hashlib.sha256((model_folder(start) / "model.keras").read_bytes() if start else b"")
    for split in ("train", "val"):
        digest.update(json.dumps(dataset.references(split)).encode())
        for clip in dataset.splits[split]:
            digest.update(dataset.features(clip).tobytes())
    return digest.hexdigest()
