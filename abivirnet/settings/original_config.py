"""Settings from the dictionary that `load_parameters()` returns, in a config.py of the original ABiViRNet."""

import reprlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from abivirnet.base.messages import AbivirnetError
from abivirnet.settings import original_keys as keys
from abivirnet.settings.declarations import Settings


def from_original(parameters: object, path: Path) -> dict[str, Any]:
    """Each key is translated, or has no effect on the result, or is refused by name."""
    if not isinstance(parameters, Mapping):
        raise AbivirnetError(f"{path}: load_parameters() returns {reprlib.repr(parameters)}. Return a dictionary.")
    given = {key: value for key, value in parameters.items() if str(key).isupper() and not key.startswith("_")}
    if not given:
        return {}
    if faults := [f"  {key}: {fault}" for key in given if (fault := _fault(key, given))]:
        raise AbivirnetError(
            "\n".join([f"{path} is a config of the original ABiViRNet, and these would change the result:", *faults])
        )
    settings: dict[str, Any] = {"PRESET": "peris_objects_blstm", "CAPTIONS": keys.ANNOTATIONS}
    for key, value in given.items():
        if key in keys.CHOICES:
            settings |= keys.CHOICES[key][str(value).lower()]
        elif key in keys.RENAMED:
            settings[keys.RENAMED[key]] = value or keys.WHEN_ZERO.get(key, value)
        elif key in Settings.model_fields and key not in keys.READ_TOGETHER:
            settings[key] = value
    return settings | _switched(given, settings)


def _switched(given: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """What depends on several keys."""
    values: dict[str, Any] = {}
    if given.get("USE_NOISE"):
        values["LAYER_NOISE"] = given.get("NOISE_AMOUNT", 0.01)
    if given.get("LR_DECAY"):
        values |= {key: given[key] for key in ("LR_DECAY", "LR_GAMMA") if key in given}
    if "L2_PENALTY" in settings and settings.get("RECURRENT_L2_PENALTY") == settings["L2_PENALTY"]:
        values["RECURRENT_L2_PENALTY"] = None  # the same, as 0.1.0's runs recorded it
    if given.get("EVAL_EACH_UPDATES"):
        values |= {"EVAL_EACH": given["EVAL_EACH_UPDATES"], "EVAL_EACH_EPOCHS": False}
    if given.get("LENGTH_PENALTY", False) is not False:  # a number, so it is our setting
        values["LENGTH_PENALTY"] = given["LENGTH_PENALTY"]
    if "DECODER_HIDDEN_SIZE" in settings and "ATTENTION_SIZE" not in settings:
        values["ATTENTION_SIZE"] = settings["DECODER_HIDDEN_SIZE"]
    if settings.get("ENCODER_HIDDEN_SIZE") == 0:
        values |= {"ENCODER_LAYERS": 0, "ENCODER_HIDDEN_SIZE": 1}
    for key, when_off in keys.SWITCHES.items():
        if not given.get(key, True):
            values |= when_off
    return values


def _fault(key: str, given: Mapping[str, Any]) -> str:
    value = given[key]
    if key in keys.CHOICES:
        is_known = str(value).lower() in keys.CHOICES[key]
        return "" if is_known else f"{reprlib.repr(value)} is not supported. Use one of {', '.join(keys.CHOICES[key])}."
    if supported := _supported(key, given):
        is_supported = any(_are_alike(value, one) for one in supported)
        return "" if is_supported else f"{reprlib.repr(value)} is not supported. Set it to {supported[0]!r}."
    known = keys.RENAMED, keys.SWITCHES, keys.READ_TOGETHER, keys.ONLY_WITH, keys.SAME_AS, keys.NO_EFFECT
    if any(key in table for table in (*known, Settings.model_fields)):
        return ""
    return "there is no such setting. Remove it, or see docs/settings.md for one that does its job."


def _supported(key: str, given: Mapping[str, Any]) -> tuple[Any, ...]:
    """The values that give what is done here. None is listed where any will do."""
    if key == "BIDIRECTIONAL_DEEP_ENCODER" and given.get("N_LAYERS_ENCODER", 1) in (0, 1):
        return ()
    if key == "RHO":
        return keys.RHO.get(str(given.get("OPTIMIZER")).lower(), ())
    if key in keys.SAME_AS:
        return (given.get(keys.SAME_AS[key], given[key]),)
    if key in keys.ONLY_WITH:
        matters, value = keys.ONLY_WITH[key]
        return (value,) if matters(given) else ()
    if key == "LENGTH_PENALTY" and given[key] is True:
        return (False,)
    return keys.FIXED.get(key, ())


def _are_alike(one: Any, other: Any) -> bool:
    if isinstance(one, str) and isinstance(other, str):
        return one.lower() == other.lower()
    return one == other or not (one or other)
