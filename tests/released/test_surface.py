"""Nothing that d9a357f offered may go missing. `make.py` wrote the list."""

import inspect
import json
import pkgutil
from pathlib import Path

import pytest

from tests.released import surface

RELEASED = json.loads((Path(__file__).with_name("d9a357f") / "surface.json").read_text())


def test_names_and_members():
    assert set(RELEASED["names"]) - set(surface.exported()) == set()
    for name in RELEASED["names"]:
        pkgutil.resolve_name(name)
    for owner, members in RELEASED["members"].items():
        assert set(members) - surface.members(pkgutil.resolve_name(owner)) == set(), owner


@pytest.mark.parametrize("path", RELEASED["functions"])
def test_arguments_keep_their_names_places_and_defaults(path):
    function, released = pkgutil.resolve_name(path), RELEASED["functions"][path]
    assert surface.arguments(function)["positions"][: len(released["positions"])] == released["positions"]
    inspect.signature(function).bind(*released["positions"], **dict.fromkeys(released["keywords"]))


def test_settings_keep_their_defaults():
    settings = surface.settings()
    assert {name: settings[name] for name in RELEASED["settings"]} == RELEASED["settings"]


@pytest.mark.parametrize("preset", RELEASED["presets"])
def test_presets(preset):
    assert surface.settings(preset)["PRESET"] == preset


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_commands_keep_their_flags_and_choices(command):
    assert set(RELEASED["flags"][command]) - set(surface.flags(command)) == set()
