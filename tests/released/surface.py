"""Lists the public names, arguments, settings, presets and flags of the installed abivirnet."""

import contextlib
import dataclasses
import inspect
import io
import pkgutil
import re

import abivirnet
from abivirnet.cli import main

PACKAGES = [
    f"abivirnet{part}" for part in ("", ".backbones", ".cli", ".data", ".layers", ".models", ".search", ".video")
]


def exported():
    return [f"{package}:{name}" for package in PACKAGES for name in pkgutil.resolve_name(package).__all__]


def members(kind):
    """A class's methods, constants and fields, apart from those that it has from other libraries."""
    own = [base for base in kind.__mro__ if base.__module__.startswith("abivirnet")]
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    return {name for name in [*fields, *(name for base in own for name in vars(base))] if not name.startswith("_")}


def arguments(function):
    """Those that may be given by position, in order and with any default, and those that may be given by name."""
    parameters = inspect.signature(function).parameters.values()
    by_position = [one for one in parameters if one.kind is one.POSITIONAL_OR_KEYWORD]
    return {
        "positions": [one.name if one.default is one.empty else f"{one.name}={one.default!r}" for one in by_position],
        "keywords": [one.name for one in parameters if one.kind is one.KEYWORD_ONLY],
    }


def settings(preset=None):
    made = abivirnet.load_settings(PRESET=preset, INIT_MODEL="bundled") if preset else abivirnet.Settings()
    return made.model_dump(mode="json")


def flags(*command):
    """The flags in a command's help, and each of their choices as `--flag=choice`."""
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        main([*command, "--help"])
    found = set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", printed.getvalue()))
    for flag, choices in re.findall(r"(--[\w-]+)\s+\{(.*?)\}", printed.getvalue()):
        found |= {f"{flag}={choice}" for choice in choices.split(",")}
    return sorted(found)
