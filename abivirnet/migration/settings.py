"""The settings that an earlier release saved with a run or a search."""

import csv
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

_WHEN_UNUSED = {"AVERAGE_LAST": 1, "OBJECTIVE": "cross_entropy", "TIE_EMBEDDINGS": False}
REMOVED_SETTINGS = (*_WHEN_UNUSED, "NEW_LANGUAGE")

# What was done before there were these settings. Their defaults, or a preset, may now say otherwise.
_AS_BEFORE = {
    "INITIAL_STATE_BIAS": False,
    "GATE_IN_OUTPUT": False,
    "DROPOUT_ON": "inputs",
    "FREQUENCY_BIAS": False,
    "LOSS_PER": "word",
    "L2_PENALTY": 0.0,
    "REHEARSAL": 0.0,
    "ATTENTION_PENALTY_PER": "caption",
    "TOKENIZER": "wordpunct",
}
_REPLACED_VALUES = (
    ("OPTIMIZER", "adam", "adamw"),
    ("LR_SCHEDULE", "linear", "cosine"),
    ("PRESET", "self_critical", "recommended"),
)


def upgraded_settings(saved: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Today's settings for what the run in this folder did."""
    values = _AS_BEFORE | dict(saved) | _for_its_language(saved, folder)
    for name, old, new in _REPLACED_VALUES:
        if values.get(name) == old:
            values[name] = new
    return {name: value for name, value in values.items() if name not in REMOVED_SETTINGS}


def used_removed_settings(saved: Mapping[str, Any]) -> bool:
    return any(saved.get(name, unused) != unused for name, unused in _WHEN_UNUSED.items())


def upgraded_given(saved: Mapping[str, Any], recorded: Iterable[str] | None) -> set[str]:
    """The settings that a run's user gave. With no list, they are those that differ from d9a357f's preset."""
    if recorded is None:
        presets = json.loads(Path(__file__).with_name("presets_d9a357f.json").read_text())
        usual = presets["defaults"] | presets.get(saved.get("PRESET"), {})
        recorded = (name for name, value in saved.items() if value != usual.get(name, value))
    given = set(recorded)
    if "OBJECTIVE" in saved and "MAX_EPOCH" in given and saved.get("MAX_UPDATES") is None:
        given.discard("MAX_UPDATES")  # giving MAX_EPOCH lifted it
    return given


def _for_its_language(saved: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """NEW_LANGUAGE's values, if the run's history shows that it trained with them."""
    harder = {name: value for name, value in (saved.get("NEW_LANGUAGE") or {}).items() if value}
    history = next(filter(Path.exists, (folder / ".history.csv", folder / "history.csv")), None)
    if not (harder and history):
        return {}
    rows = csv.DictReader(history.read_text(encoding="utf-8", errors="replace").splitlines())
    first = next((row for row in rows if row.get("update", "0") != "0"), None)
    if first is None:
        return {}
    has_its_interval = int(first["update"]) == harder.get("EVAL_EACH") != saved["EVAL_EACH"]
    has_its_rate = float(first["lr"]) > 1.01 * saved["LR"]
    return harder if has_its_interval or has_its_rate else {}
