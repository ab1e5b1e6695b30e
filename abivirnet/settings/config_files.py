"""Gathers settings from a preset, a file and overrides, in that order."""

import difflib
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from inspect import ismodule
from pathlib import Path
from typing import Any

import yaml

from abivirnet.base.families import defines_member, run_program, users_code
from abivirnet.base.files import PathLike, read_text
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.base.options import checked
from abivirnet.data.corpora.original import is_annotations, is_feature_list
from abivirnet.migration.settings import REMOVED_SETTINGS, upgraded_settings
from abivirnet.settings.declarations import PRESET_APPLIED, Settings
from abivirnet.settings.original_config import from_original
from abivirnet.settings.original_keys import ANNOTATIONS

PRESETS = Path(__file__).with_name("presets")
RUN_HEADER = "# The settings of this run, as abivirnet resolved them.\n"

_OUR_SCENES = "googlenet_miniplaces"
_PUBLISHED_SCENES = ("googlenet_scenes", "googlenet_scenes365")


def load_settings(config: PathLike | None = None, **overrides: Any) -> Settings:
    """Settings from the preset, then `config` (a `.py` or YAML file), then `overrides`.

    The preset is `PRESET`. Without one it is `recommended`, or `demo` where no data is named.
    """
    overrides = _known(overrides, "")
    given = (read_config(Path(config)) if config is not None else {}) | overrides
    given |= _original_layout(given)
    names_data = any(given.get(key) for key in ("VIDEOS", "CAPTIONS", "FEATURE_FILES"))
    name = str(given.get("PRESET") or ("recommended" if names_data else "demo")).lower()
    preset = _read_preset(name)
    preset |= _with_published_scenes(preset, given)
    given = _streams_of_files(given.get("FEATURE_FILES"), preset) | given
    settings = resolved_settings(preset | given | {"PRESET": name}, set(given))
    _mention_the_presets_limits(settings)
    return settings


def _with_published_scenes(preset: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Our scenes network only stands in for a published one, so it gives way to a user who has that."""
    sources = (given.get(key) for key in ("BACKBONE_WEIGHTS", "FEATURE_FILES"))
    named = {name for source in sources if isinstance(source, dict) for name in source}
    scenes = next((name for name in _PUBLISHED_SCENES if name in named), _OUR_SCENES)
    streams = preset.get("FEATURE_NAMES", ())
    return {"FEATURE_NAMES": [scenes if name == _OUR_SCENES else name for name in streams]} if streams else {}


def _streams_of_files(files: object, preset: Mapping[str, Any]) -> dict[str, Any]:
    """Precomputed features that the preset does not name are the streams, unless the user names others."""
    if isinstance(files, dict) and not files.keys() <= set(preset["FEATURE_NAMES"]):
        return {"FEATURE_NAMES": list(files)}
    return {}


def _mention_the_presets_limits(settings: Settings) -> None:
    given = settings.model_fields_set
    if "EVAL_EACH" in given and "EVAL_EACH_EPOCHS" not in given and not settings.EVAL_EACH_EPOCHS:
        log.info(f"EVAL_EACH counts updates in the {settings.PRESET} preset. Set EVAL_EACH_EPOCHS=True for epochs.")
    if "MAX_EPOCH" in given and "MAX_UPDATES" not in given and settings.MAX_UPDATES:
        log.info(f"The preset also stops at {settings.MAX_UPDATES:,} updates. Set MAX_UPDATES=None to lift that.")


def resolved_settings(values: Mapping[str, Any], given: set[str] | None = None) -> Settings:
    """From values that no preset is to fill in. `given`, those that the user chose, become `model_fields_set`."""
    settings = checked(lambda **values: Settings.model_validate(values, context=PRESET_APPLIED), values)
    return Settings.model_construct(given, **dict(settings))


def _original_layout(given: dict[str, Any]) -> dict[str, Any]:
    """The settings that read a DATA_ROOT_PATH prepared for the original ABiViRNet, where no other data is named."""
    root = given.get("DATA_ROOT_PATH")
    folder = Path(os.path.expanduser(str(root or ".")), ANNOTATIONS)  # noqa: PTH111 (never raises)
    if given.get("CAPTIONS") == ANNOTATIONS and not (given.get("VIDEOS") or given.get("FEATURE_FILES")):
        if not is_annotations(folder):
            raise AbivirnetError(f"There is no {folder / 'train_list.txt'}. Check DATA_ROOT_PATH.")
    elif given.get("CAPTIONS") or not root or not is_annotations(folder):
        return {}
    lists = {path.name: f"{ANNOTATIONS}/{path.name}" for path in sorted(folder.iterdir()) if is_feature_list(path)}
    return {"CAPTIONS": ANNOTATIONS, "FEATURE_FILES": given.get("FEATURE_FILES") or lists}


def parse_overrides(arguments: Iterable[str]) -> dict[str, Any]:
    """Reads `KEY=VALUE` words. A value in brackets or braces is YAML; any other is text for its setting to read."""
    overrides: dict[str, Any] = {}
    for argument in arguments:
        key, equals, value = (part.strip() for part in argument.partition("="))
        if not (key and equals and value):
            raise AbivirnetError(
                f"Cannot read the argument {argument!r}. Write a setting as KEY=VALUE, with no spaces."
            )
        is_yaml = value.startswith(("[", "{", "'", '"'))
        overrides[key] = _parse_yaml(value, f"The value of {key}") if is_yaml else value
    return _known(_with_none(overrides), "")


def read_config(path: Path) -> dict[str, Any]:
    if path.suffix.lower() == ".py":
        return _known(_run_config(path), f"{path}: ")
    text = read_text(path)
    values = _parse_yaml(text, str(path))
    if not (values and isinstance(values, dict)):
        raise AbivirnetError(f"{path} sets nothing. Write one `KEY: value` a line.")
    if text.startswith(RUN_HEADER):
        values = upgraded_settings(values, path.parent)
    return _known(_with_none(values), f"{path}: ")


def _with_none(values: dict[Any, Any]) -> dict[Any, Any]:
    return {
        key: None if isinstance(value, str) and value.lower() in ("none", "null") else value
        for key, value in values.items()
    }


def _run_config(path: Path) -> dict[str, Any]:
    defined = run_program(path)
    # A class such as GRU or Encoder is no setting, whatever its letter case.
    names = {name: value for name, value in defined.items() if not (callable(value) or ismodule(value))}
    load_parameters = defined.get("load_parameters")
    if callable(load_parameters) and names.keys().isdisjoint(Settings.model_fields):
        with users_code(path):
            parameters = load_parameters()
        values = from_original(parameters, path)
    else:
        values = _upper_case_names(names, path)
        if callable(load_parameters):
            log.warning(f"{path} has settings outside load_parameters(), so only those are read.")
    if not (values or defines_member(defined)):
        raise AbivirnetError(f'{path} sets nothing. Write settings in capitals, such as CAPTIONS = "captions.txt".')
    return values


def _upper_case_names(names: dict[str, Any], path: Path) -> dict[str, Any]:
    for name in names:
        if name.upper() in Settings.model_fields and name.upper() not in names:
            raise AbivirnetError(f"{path}: write {name} as {name.upper()}, or rename it if it is not the setting.")
    return {name: value for name, value in names.items() if name.isupper() and not name.startswith("_")}


class _EachKeyOnce(yaml.SafeLoader):
    """PyYAML keeps the last of a key's values, and says nothing."""

    def compose_mapping_node(self, anchor: Any) -> Any:
        mapping = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in mapping.value:
            if isinstance(key.value, str) and key.value != "<<":
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return mapping


def _parse_yaml(text: str, source: str) -> Any:
    try:
        return yaml.load(text, _EachKeyOnce)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1} ({getattr(error, 'problem', '')})" if mark else ""
        raise AbivirnetError(f"{source} is not valid YAML{where}. Correct it.") from None


def _known(values: Mapping[Any, Any], source: str) -> dict[str, Any]:
    known = {str(key).upper(): value for key, value in values.items()}
    if source and len(known) < len(values):
        ((twice, _),) = Counter(str(key).upper() for key in values).most_common(1)
        raise AbivirnetError(f"{source}{twice} is given twice, in different letter case. Keep one.")
    for key in known:
        if key in REMOVED_SETTINGS:
            raise AbivirnetError(f"{source}{key} is no longer a setting. Remove it, and see CHANGELOG.md.")
        if key not in Settings.model_fields:
            nearest = difflib.get_close_matches(key, Settings.model_fields, 1, 0.4)
            hint = f"Did you mean {nearest[0]}?" if nearest else "See docs/settings.md."
            raise AbivirnetError(f"{source}There is no setting {key}. {hint}")
    return known


def _read_preset(name: str) -> dict[str, Any]:
    """A preset may start from another, which it names as its own PRESET."""
    names = sorted(path.stem for path in PRESETS.glob("*.yaml"))
    if name not in names:
        raise AbivirnetError(f"There is no preset {name!r}. Choose from {', '.join(names)}.")
    values = read_config(PRESETS / f"{name}.yaml")
    return (_read_preset(values["PRESET"]) if "PRESET" in values else {}) | values
