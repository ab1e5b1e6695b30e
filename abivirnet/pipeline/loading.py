"""Gathers settings from a preset, a file and overrides, in that order."""

import difflib
import os
import reprlib
import runpy
import traceback
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from abivirnet._errors import AbivirnetError
from abivirnet._files import PathLike, read_text
from abivirnet._progress import log
from abivirnet.data.original_layout import is_annotations, is_feature_list
from abivirnet.pipeline.settings import PRESET_APPLIED, Settings

PRESETS = Path(__file__).parent.parent / "presets"


def load_settings(config: PathLike | None = None, **overrides: Any) -> Settings:
    """Settings from the preset, then `config` (a `.py` or YAML file), then `overrides`.

    The preset is `PRESET`. Without one it is `recommended`, or `demo` where no data is named.
    """
    given = (read_config(Path(config)) if config is not None else {}) | _known(overrides, "")
    given |= _original_layout(given)
    names_data = any(given.get(key) for key in ("VIDEOS", "CAPTIONS", "FEATURE_FILES"))
    preset = str(given.get("PRESET") or ("recommended" if names_data else "demo")).lower()
    values: dict[str, Any] = _read_preset(preset) | given | {"PRESET": preset}
    files = given.get("FEATURE_FILES")
    if isinstance(files, dict) and "FEATURE_NAMES" not in given and not files.keys() <= set(values["FEATURE_NAMES"]):
        values["FEATURE_NAMES"] = list(files)
    if "EVAL_EACH" in given and "EVAL_EACH_EPOCHS" not in given and values.get("EVAL_EACH_EPOCHS") is False:
        log.info(f"EVAL_EACH counts updates in the {preset} preset. Set EVAL_EACH_EPOCHS=True to count epochs.")
    if "MAX_EPOCH" in given and "MAX_UPDATES" not in given and values.get("MAX_UPDATES"):
        values["MAX_UPDATES"] = None  # the user's length of training, in place of the preset's
    try:
        return Settings.model_validate(values, context=PRESET_APPLIED)
    except ValidationError as error:
        raise AbivirnetError(describe_faults(error)) from None


def _original_layout(given: dict[str, Any]) -> dict[str, Any]:
    """The settings that read a DATA_ROOT_PATH prepared for the original ABiViRNet, where no captions are named."""
    folder = Path(os.path.expanduser(str(given.get("DATA_ROOT_PATH"))), "Annotations")  # noqa: PTH111 (never raises)
    if given.get("CAPTIONS") or not given.get("DATA_ROOT_PATH") or not is_annotations(folder):
        return {}
    lists = {path.name: f"Annotations/{path.name}" for path in sorted(folder.iterdir()) if is_feature_list(path)}
    return {"CAPTIONS": "Annotations", "FEATURE_FILES": given.get("FEATURE_FILES") or lists}


def describe_faults(error: ValidationError) -> str:
    """One line for each setting that is wrong."""
    lines: dict[object, str] = {}
    for fault in error.errors():
        name, reason = "".join(map(str, fault["loc"][:1])), fault["msg"].removeprefix("Value error, ")
        lines.setdefault(name, f"{name} cannot be {reprlib.repr(fault['input'])}. {reason}." if name else reason)
    return "\n".join(lines.values())


def parse_overrides(arguments: Iterable[str]) -> dict[str, Any]:
    """Reads `KEY=VALUE` words. A value in brackets or braces is YAML; any other is text for its setting to read."""
    overrides: dict[str, Any] = {}
    for argument in arguments:
        key, equals, value = (part.strip() for part in argument.partition("="))
        if not (key and equals and value):
            raise AbivirnetError(
                f"Cannot read the argument {argument!r}. Write a setting as KEY=VALUE, with no spaces."
            )
        if value.startswith(("[", "{", "'", '"')):
            overrides[key] = _parse_yaml(value, f"The value of {key}")
        else:
            overrides[key] = value
    return _known(_with_none(overrides), "")


def read_config(path: Path) -> dict[str, Any]:
    if path.suffix.lower() == ".py":
        return _known(_run_config(path), f"{path}: ")
    values = _parse_yaml(read_text(path), str(path)) or {}
    if not isinstance(values, dict):
        raise AbivirnetError(f"{path} holds no settings. Write one `KEY: value` a line.")
    return _known(_with_none(values), f"{path}: ")


def _with_none(values: dict[Any, Any]) -> dict[Any, Any]:
    return {
        key: None if isinstance(value, str) and value.lower() in ("none", "null") else value
        for key, value in values.items()
    }


def run_program(path: Path) -> dict[str, Any]:
    """Runs a user's Python file, and returns the names that it defines."""
    if not path.is_file():
        raise AbivirnetError(f"{path} does not exist. Check the path.")
    try:
        return runpy.run_path(str(path))
    except Exception as error:  # it is the user's program, so anything may be raised
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        line, reason = (error.lineno, error.msg) if isinstance(error, SyntaxError) else (lines and lines[-1], error)
        raise AbivirnetError(f"{path}{f', line {line}' if line else ''}: {type(error).__name__}: {reason}") from None


def _run_config(path: Path) -> dict[str, Any]:
    names = run_program(path)
    for name in names:
        if name.upper() in Settings.model_fields and name.upper() not in names:
            raise AbivirnetError(f"{path}: write {name} as {name.upper()}, or rename it if it is not the setting.")
    return {name: value for name, value in names.items() if name.isupper() and not name.startswith("_")}


def _parse_yaml(text: str, source: str) -> Any:
    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1} ({getattr(error, 'problem', '')})" if mark else ""
        raise AbivirnetError(f"{source} is not valid YAML{where}. Correct it.") from None


def _known(values: Mapping[Any, Any], source: str) -> dict[str, Any]:
    known = {str(key).upper(): value for key, value in values.items()}
    for key in known:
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
