"""Which folder holds a run.

A run is known by the training settings that its user gave, and by a hash of its data, which may have moved.
Its folder is STORE_PATH, or else the one under runs/ that holds it already, or else the next free one there.
A run that has begun keeps the values that it took from its preset and the defaults.
"""

import hashlib
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from abivirnet.base.files import read_text, read_versioned, reading, write_json, write_text
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.data.options import DataOptions
from abivirnet.inference.trained_models import BUNDLED, model_folder
from abivirnet.migration.runs import has_outdated_hash, was_trained_on
from abivirnet.migration.settings import upgraded_given, used_removed_settings
from abivirnet.models.description import read_description
from abivirnet.runs.dataset import CorpusDataset
from abivirnet.runs.folder import FINISHED_FILE, REPLACEMENT, has_model, is_finished
from abivirnet.settings import Settings
from abivirnet.settings.config_files import RUN_HEADER, read_config, resolved_settings
from abivirnet.settings.groups import HardwareOptions, RunOptions, SearchSettings, TuningOptions
from abivirnet.training.history import CHECKPOINT_FILE

FORMAT_VERSION = 1  # of run.json
SETTINGS_FILE = "settings.yaml"
_RUN_FILE = "run.json"
_DATA_FILE = "data.sha256"
_RUNS = Path("runs")

_NEVER_INHERITED = {
    *RunOptions.model_fields,
    *HardwareOptions.model_fields,
    *TuningOptions.model_fields,
    "SAMPLES_SHOWN",
}
_NOT_TRAINING = (_NEVER_INHERITED | {*SearchSettings.model_fields, "EXTRA_METRICS"}) - {"PRESET"}
# Until a run has finished, its validation scores must stay comparable.
_VALIDATION = {"BEAM_SIZE", "LENGTH_PENALTY", "STYLE", "GUIDANCE", "REPEAT_WORDS", "EXTRA_METRICS"}
# The hash covers what these lead to.
_PATHS = {"DATA_ROOT_PATH", "VIDEOS", "CAPTIONS", "ID_MAPPING", "SPLIT_LISTS", "CHARACTER_NAMES", "FEATURE_FILES"}
_PATHS |= {"BACKBONE_WEIGHTS"}


@dataclass(frozen=True)
class CaptionRecord:
    """What a captioner's run is trained from. It is a `folder.Record`."""

    settings: Settings
    dataset: CorpusDataset
    files = (SETTINGS_FILE, _RUN_FILE, _DATA_FILE)

    def is_in(self, folder: Path) -> bool:
        return is_run(folder)

    def differences(self, folder: Path) -> list[str]:
        return changed_settings(folder, self.settings) or ([] if self._has_data_of(folder) else ["the data"])

    def write(self, folder: Path) -> None:
        home = folder.parent if folder.name == REPLACEMENT else folder
        saved = self.settings.model_dump(mode="json") | {"STORE_PATH": str(home), "OVERWRITE": False, "SCHEDULER": None}
        _write_settings(folder, saved)
        given = sorted(self.settings.model_fields_set)
        write_json(folder / _RUN_FILE, {"format_version": FORMAT_VERSION, "given": given})
        write_text(folder / _DATA_FILE, self._digest)

    def refusal(self, folder: Path, differences: list[str]) -> AbivirnetError:
        return folder_taken_error(folder, differences)

    def _has_data_of(self, folder: Path) -> bool:
        if (folder / _DATA_FILE).exists() and read_text(folder / _DATA_FILE) == self._digest:
            return True
        if can_be_used_again(folder, self.settings) and has_outdated_hash(
            _raw_settings(folder), self.dataset.videos.values()
        ):
            return has_train_captions(folder / "model", self.dataset.references("train"))
        return False

    @cached_property
    def _digest(self) -> str:
        """Covers the train and validation clips, and any starting model but the bundled one, which upgrades change."""
        digest = hashlib.sha256()
        if self.settings.INIT_MODEL and not starts_from_bundled(self.settings):
            digest.update((model_folder(self.settings.INIT_MODEL) / "model.keras").read_bytes())
        for split in ("train", "val"):
            digest.update(json.dumps(self.dataset.references(split)).encode())
            for clip in self.dataset.splits[split]:
                digest.update(self.dataset.features(clip).tobytes())
        return digest.hexdigest()


def has_train_captions(model: Path, captions: dict[str, list[str]]) -> bool:
    description = read_description(model)
    return was_trained_on(model, captions, description.vocabulary.encode, description.search.max_length)


def is_run(folder: Path) -> bool:
    return (folder / SETTINGS_FILE).is_file() and read_text(folder / SETTINGS_FILE).startswith(RUN_HEADER)


def run_settings(folder: Path) -> dict[str, Any]:
    """What a run was trained with, as plain values. Empty for any other folder."""
    return read_config(folder / SETTINGS_FILE) if is_run(folder) else {}


def starts_from_bundled(settings: Settings) -> bool:
    return str(settings.INIT_MODEL) == BUNDLED


def can_be_used_again(folder: Path, settings: Settings) -> bool:
    """Whether it has a model to keep, or a checkpoint to go on from."""
    if not has_model(folder):
        return False
    return not settings.OVERWRITE if is_finished(folder) else (folder / CHECKPOINT_FILE).exists()


def changed_settings(folder: Path, settings: Settings, paths_count: bool = False) -> list[str]:
    """Those that would train another model.

    Paths do not count where the run's files are gone, unless the caller says so since it will not compare the data.
    """
    try:
        then = _upgraded_settings(folder)
    except AbivirnetError:
        return [f"its {SETTINGS_FILE} cannot be read"]
    is_training = settings.MODE == "training" and not is_finished(folder)
    ignored = _NOT_TRAINING - _VALIDATION if is_training else _NOT_TRAINING
    now = settings.model_dump(mode="json") | _kept_values(folder, settings)
    if not paths_count and _has_lost_its_files(then):
        then = _without_paths(then)
        now = _without_paths(now)
    return [name for name in now if name not in ignored and then[name] != now[name]]


def with_saved_values(folder: Path, settings: Settings) -> Settings:
    """The settings, with the run's own values of those that were given neither then nor now."""
    kept = _kept_values(folder, settings)
    return resolved_settings(settings.model_dump(mode="json") | kept, settings.model_fields_set) if kept else settings


def _kept_values(folder: Path, settings: Settings) -> dict[str, Any]:
    if not (is_run(folder) and can_be_used_again(folder, settings)):
        return {}
    then = _upgraded_settings(folder)
    now = settings.model_dump(mode="json")
    if then["PRESET"] != now["PRESET"]:
        return {}
    inherited = now.keys() - _NEVER_INHERITED - _PATHS - _given(folder) - settings.model_fields_set
    return {name: then[name] for name in inherited if then[name] != now[name]}


def note_paths(folder: Path, settings: Settings) -> None:
    """Keeps a run's settings pointing at its data."""
    if moved := changed_settings(folder, settings, paths_count=True):
        log.info(f"The data of {folder} has moved, so it takes the new {', '.join(moved)}.")
        _write_settings(folder, _raw_settings(folder) | settings.model_dump(mode="json", include=set(moved)))


def reusable_runs(settings: Settings) -> list[Path]:
    """Those with these settings that could be used again or resumed, if their data is the same."""
    folders = _folders(settings)
    if settings.OVERWRITE:
        folders = [*(folder / REPLACEMENT for folder in folders), *folders]
    usable = (folder for folder in folders if can_be_used_again(folder, settings))
    return [folder for folder in usable if not changed_settings(folder, settings)]


def training_folder(record: CaptionRecord) -> Path:
    """STORE_PATH, or else the folder that holds this very run, or else the next free one."""
    settings = record.settings
    if settings.STORE_PATH:
        return settings.STORE_PATH
    differences = {folder: record.differences(folder) for folder in _folders(settings)}
    if same := [folder for folder in differences if not differences[folder]]:
        return same[0]
    is_usual = settings.PRESET in (None, "demo" if settings.is_demo else "recommended")
    name = _data_name(settings) if is_usual else f"{_data_name(settings)}-{settings.PRESET}"
    new = next(filter(_is_free, (_RUNS / (name if number == 1 else f"{name}-{number}") for number in count(1))))
    for folder, changed in differences.items():
        if has_model(folder) and not is_finished(folder):
            log.warning(f"{folder} is unfinished, but {', '.join(changed)} changed, so a new run starts in {new}.")
    return new


def find_run(settings: Settings) -> Path:
    """STORE_PATH, or else the folder with these settings that was last trained or used again."""
    trained = list(filter(has_model, _folders(settings)))
    changes = {one: [] if settings.STORE_PATH else changed_settings(one, settings, paths_count=True) for one in trained}
    allowed = ([], ["SEED"]) if settings.MODE == "sampling" else ([],)  # there, the seed is also that of the samples

    def preference(folder: Path) -> tuple[bool, bool, int]:
        last_used = (folder / FINISHED_FILE).stat().st_mtime_ns if is_finished(folder) else 0
        return not changes[folder], not _needed_more_settings(folder), last_used

    folder = max((folder for folder in trained if changes[folder] in allowed), key=preference, default=None)
    if folder is None:
        others = f" Other settings made {', '.join(map(str, trained))}." if trained else ""
        where = f"in {settings.STORE_PATH}" if settings.STORE_PATH else "for these settings"
        moved = " If only the data has moved, `abivirnet train` finds its run again." if trained else ""
        raise AbivirnetError(
            f"There is no trained model {where}.{others} Train one, or set STORE_PATH to a run.{moved}"
        )
    if is_run(folder) and not is_finished(folder):
        log.warning(f"{folder} did not finish training. Using its best model so far.")
    return folder


def results_folder(settings: Settings, model: Path | None) -> Path | None:
    """Where an evaluation may be saved without replacing that of another model, or of other data."""
    for folder in _folders(settings):
        if model is not None and (folder / "model").resolve() == model_folder(model).resolve():
            data = {*DataOptions.model_fields, "FEATURE_FILES"}
            if changed := [name for name in changed_settings(folder, settings, paths_count=True) if name in data]:
                log.info(f"{', '.join(changed)} differ from those of {folder}, so the scores are not saved there.")
            return None if changed else folder
    return settings.STORE_PATH if settings.STORE_PATH and not has_model(settings.STORE_PATH) else None


def folder_taken_error(folder: Path, differences: list[str]) -> AbivirnetError:
    other = "data" if differences == ["the data"] else f"settings ({', '.join(differences)})"
    return AbivirnetError(
        f"{folder} already holds a model, from a run that had other {other}. "
        "Choose another STORE_PATH, or set OVERWRITE=True to replace it."
    )


def _folders(settings: Settings) -> list[Path]:
    """STORE_PATH, or those under runs/ that are named after the data, with or without the preset, newest first."""
    if settings.STORE_PATH:
        return [settings.STORE_PATH]
    pattern = re.compile(rf"{re.escape(_data_name(settings))}(?:-{settings.PRESET})?(?:-(\d+))?")
    numbers = {path: int(found[1] or 1) for path in _RUNS.glob("*") if (found := pattern.fullmatch(path.name))}
    places: dict[Path, Path] = {}
    for folder in sorted(numbers, key=lambda path: (path.is_symlink(), _needed_more_settings(path), -numbers[path])):
        places.setdefault(folder.resolve(), folder)
    return list(places.values())


def _needed_more_settings(folder: Path) -> bool:
    """No settings say just what such a run did, so any other that matches goes before it."""
    with suppress(AbivirnetError, yaml.YAMLError):
        return is_run(folder) and used_removed_settings(_raw_settings(folder) or {})
    return False


def _data_name(settings: Settings) -> str:
    name = settings.CAPTIONS[0].stem if settings.CAPTIONS else "demo"
    return name if name.strip(".") else "captions"


def _is_free(folder: Path) -> bool:
    """A full disk may have left the first files of a record."""
    if not folder.is_dir():
        return not os.path.lexists(folder)
    names = {path.name for path in folder.glob("[!.]*")}
    return names <= {SETTINGS_FILE, _RUN_FILE} and (is_run(folder) or SETTINGS_FILE not in names)


def _has_lost_its_files(values: dict[str, Any]) -> bool:
    sources = [values, *values["EXTRA_DATA"].values()]
    paths = _leaves(
        [[source.get(name) for name in (*_PATHS - {"DATA_ROOT_PATH"}, "WORD_VECTORS")] for source in sources]
    )
    places = [Path(values["DATA_ROOT_PATH"], re.sub(r"[^/\\]*\*.*", "", path)) for path in paths]  # up to any pattern
    if values["INIT_MODEL"] not in (None, BUNDLED):
        places.append(Path(values["INIT_MODEL"]))
    return not all(map(Path.exists, places))


def _leaves(value: Any) -> list[str]:
    if isinstance(value, (dict, list)):
        parts = value.values() if isinstance(value, dict) else value
        return [leaf for part in parts for leaf in _leaves(part)]
    return [value] if value else []


def _without_paths(values: dict[str, Any]) -> dict[str, Any]:
    values = {name: value for name, value in values.items() if name not in _PATHS}
    if values.get("INIT_MODEL") not in (None, BUNDLED):
        values["INIT_MODEL"] = "a folder"
    if values.get("WORD_VECTORS"):  # which the hash does not cover
        values["WORD_VECTORS"] = Path(values["WORD_VECTORS"]).name
    if values.get("EXTRA_DATA"):
        values["EXTRA_DATA"] = {name: _without_paths(source) for name, source in values["EXTRA_DATA"].items()}
    return values


def _upgraded_settings(folder: Path) -> dict[str, Any]:
    return Settings().model_dump(mode="json") | read_config(folder / SETTINGS_FILE)


def _given(folder: Path) -> set[str]:
    with reading(path := folder / _RUN_FILE):
        recorded = read_versioned(path, FORMAT_VERSION)["given"] if path.exists() else None
    return upgraded_given(_raw_settings(folder), recorded)


def _raw_settings(folder: Path) -> dict[str, Any]:
    """Just as the file has them."""
    return yaml.safe_load(read_text(folder / SETTINGS_FILE))


def _write_settings(folder: Path, values: dict[str, Any]) -> None:
    write_text(folder / SETTINGS_FILE, RUN_HEADER + yaml.safe_dump(values, sort_keys=False, allow_unicode=True))
