"""What a captioner's run was trained from: its settings, which of them the user left alone, and a hash of its data."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from abivirnet._files import read_text, read_versioned, reading, write_json, write_text
from abivirnet._messages import AbivirnetError, log
from abivirnet._options import settings_of
from abivirnet.data import Dataset
from abivirnet.inference.trained_models import BUNDLED, model_folder
from abivirnet.runs import released
from abivirnet.runs.folder import REPLACEMENT, has_model, is_finished
from abivirnet.runs.locations import moved_settings
from abivirnet.search import SearchOptions
from abivirnet.settings import Settings
from abivirnet.settings.config_files import RUN_HEADER, read_config, resolved_settings
from abivirnet.settings.options import RunOptions, TuningOptions
from abivirnet.training.history import CHECKPOINT_FILE
from abivirnet.video.released import was_read_alike

FORMAT_VERSION = 1  # of run.json
SETTINGS_FILE = "settings.yaml"
_RUN_FILE = "run.json"
_DATA_FILE = "data.sha256"

# A run can be used again under other values of these.
_NOT_TRAINING = {*settings_of(RunOptions), *settings_of(TuningOptions), *settings_of(SearchOptions), "SAMPLES_SHOWN"}
_NOT_TRAINING -= {"PRESET", "MAX_CAPTION_LENGTH"}
_NAME_CLASSES = ("ENCODER", "STOP_METRIC", "EXTRA_METRICS")  # perhaps a user's, which this process need not have


@dataclass(frozen=True)
class CaptionRecord:
    """A `folder.Record`."""

    settings: Settings
    dataset: Dataset
    files = (SETTINGS_FILE, _RUN_FILE, _DATA_FILE)

    def is_in(self, folder: Path) -> bool:
        return is_run(folder)

    def differences(self, folder: Path) -> list[str]:
        changed = changed_settings(folder, self.settings, may_have_moved=True)
        return changed or ([] if self._has_data_of(folder) or self._has_its_videos(folder) else ["the data"])

    def write(self, folder: Path) -> None:
        home = folder.parent if folder.name == REPLACEMENT else folder
        saved = self.settings.model_dump(mode="json") | {"STORE_PATH": str(home), "OVERWRITE": False, "SCHEDULER": None}
        _write_settings(folder, saved)
        given = sorted(self.settings.model_fields_set)
        write_json(folder / _RUN_FILE, {"format_version": FORMAT_VERSION, "given": given})
        write_text(folder / _DATA_FILE, self._digest)

    def refusal(self, folder: Path, differences: list[str]) -> AbivirnetError:
        return taken(folder, differences)

    @cached_property
    def _digest(self) -> str:
        """Leaves out the bundled model, which an upgrade may change."""
        return _data_digest(self.dataset, None if starts_from_bundled(self.settings) else self.settings.INIT_MODEL)

    def _has_its_videos(self, folder: Path) -> bool:
        """For a run whose frames were read as release d9a357f read them, so that its hash is of other features."""
        if not (was_read_as_released(folder) and can_be_used_again(folder, self.settings)):
            return False
        has_captions = released.was_trained_on(folder / "model", self.dataset.references("train"))
        return has_captions and not all(map(was_read_alike, getattr(self.dataset, "videos", {}).values()))

    def _has_data_of(self, folder: Path) -> bool:
        if not (folder / _DATA_FILE).exists():
            return False
        if not starts_from_bundled(self.settings) or (folder / _RUN_FILE).exists():
            return read_text(folder / _DATA_FILE) == self._digest
        # Without run.json, the hash covers the bundled model too.
        if read_text(folder / _DATA_FILE) == _data_digest(self.dataset, self.settings.INIT_MODEL):
            return True
        if released.is_its_bundled_model(model_folder(BUNDLED)) or not can_be_used_again(folder, self.settings):
            return False
        return released.was_trained_on(folder / "model", self.dataset.references("train"))


def _write_settings(folder: Path, values: dict[str, Any]) -> None:
    write_text(folder / SETTINGS_FILE, RUN_HEADER + yaml.safe_dump(values, sort_keys=False, allow_unicode=True))


def note_moves(folder: Path, settings: Settings) -> None:
    """Keeps a run's settings pointing at its data."""
    if moved := moved_settings(_stored_settings(folder)[0], settings):
        log.info(f"The data of {folder} has moved, so it takes the new {', '.join(sorted(moved))}.")
        _write_settings(folder, run_settings(folder) | settings.model_dump(mode="json", include=moved))


def was_read_as_released(folder: Path) -> bool:
    """Whether a run's frames and tokens are release d9a357f's. Both changed when TOKENIZER became a setting."""
    return "TOKENIZER" not in run_settings(folder)


def is_unbegun(folder: Path) -> bool:
    """Whether it holds no more than the first files of a record, as after a full disk."""
    return {path.name for path in folder.glob("[!.]*")} <= {SETTINGS_FILE, _RUN_FILE} and (
        is_run(folder) or not (folder / SETTINGS_FILE).exists()
    )


def taken(folder: Path, differences: list[str]) -> AbivirnetError:
    other = "data" if differences == ["the data"] else f"settings ({', '.join(differences)})"
    return AbivirnetError(
        f"{folder} already holds a model, from a run that had other {other}. "
        "Choose another STORE_PATH, or set OVERWRITE=True to replace it."
    )


def starts_from_bundled(settings: Settings) -> bool:
    return str(settings.INIT_MODEL) == BUNDLED


def can_be_used_again(folder: Path, settings: Settings) -> bool:
    """Whether it has a model to keep, or a checkpoint to go on from."""
    if not has_model(folder):
        return False
    return not settings.OVERWRITE if is_finished(folder) else (folder / CHECKPOINT_FILE).exists()


def is_run(folder: Path) -> bool:
    return (folder / SETTINGS_FILE).is_file() and read_text(folder / SETTINGS_FILE).startswith(RUN_HEADER)


def run_settings(folder: Path) -> dict[str, Any]:
    """What a run was trained with, as plain values. Empty for any other folder."""
    return read_config(folder / SETTINGS_FILE) if is_run(folder) else {}


def changed_settings(folder: Path, settings: Settings, may_have_moved: bool = False) -> list[str]:
    """Those that the user has changed since, and that would train another model.

    `may_have_moved` leaves out the paths of data that is gone, for a caller that goes on to compare the data itself.
    """
    changed = _compare(folder, settings)[0]
    with suppress(AbivirnetError):  # then `changed` says that they cannot be read
        if changed and may_have_moved:
            moved = moved_settings(_stored_settings(folder)[0], settings)
            return [name for name in changed if name not in moved]
    return changed


def with_saved_values(folder: Path, settings: Settings) -> Settings:
    """The settings, but with the run's own values where only a preset or a default has changed since."""
    kept = _compare(folder, settings)[1]
    return resolved_settings(settings.model_dump(mode="json") | kept, settings.model_fields_set) if kept else settings


def _stored_settings(folder: Path) -> tuple[Settings, dict[str, Any]]:
    """All but those that name classes, and those."""
    stored = read_config(folder / SETTINGS_FILE)
    class_names = {name: stored.pop(name) for name in _NAME_CLASSES if name in stored}
    return resolved_settings(stored), class_names


def _compare(folder: Path, settings: Settings) -> tuple[list[str], dict[str, Any]]:
    try:
        then, class_names = _stored_settings(folder)
    except AbivirnetError:
        return [f"its {SETTINGS_FILE} cannot be read"], {}
    ignored = _NOT_TRAINING | {"EXTRA_METRICS"}
    if settings.MODE == "training" and not is_finished(folder):
        # Validation scores must stay comparable.
        ignored -= {"BEAM_SIZE", "LENGTH_PENALTY", "STYLE", "GUIDANCE", "REPEAT_WORDS", "EXTRA_METRICS"}
    if settings.MODE == "training" and settings.OBJECTIVE == "self_critical":
        ignored -= {"TEMPERATURE", "TOP_K", "TOP_P"}
    saved = then.model_dump(mode="json") | class_names
    now = settings.model_dump(mode="json")
    changed = [name for name in now if name not in ignored and saved[name] != now[name]]
    searches = [name for name in settings_of(SearchOptions) if saved[name] != now[name]]
    if not (changed or searches) or "PRESET" in changed or not can_be_used_again(folder, settings):
        return changed, {}
    never_given = _inherited(folder, saved) - settings.model_fields_set
    if any(value and name in settings.model_fields_set for name, value in (saved["NEW_LANGUAGE"] or {}).items()):
        never_given -= {"NEW_LANGUAGE"}  # it would overrule what the user now asks for
    kept = {name: saved[name] for name in (*changed, *searches) if name in never_given}
    return [name for name in changed if name not in kept], kept


def _inherited(folder: Path, saved: dict[str, Any]) -> set[str]:
    """The settings that the run took from its preset or the defaults."""
    if not (path := folder / _RUN_FILE).exists():
        return released.inherited_settings(saved)
    with reading(path):
        return set(Settings.model_fields) - set(read_versioned(path, FORMAT_VERSION)["given"])


def _data_digest(dataset: Dataset, start: Path | None) -> str:
    """Covers the train and validation captions, their features, and any model that it started from."""
    digest = hashlib.sha256((model_folder(start) / "model.keras").read_bytes() if start else b"")
    for split in ("train", "val"):
        digest.update(json.dumps(dataset.references(split)).encode())
        for clip in dataset.splits[split]:
            digest.update(dataset.features(clip).tobytes())
    return digest.hexdigest()
