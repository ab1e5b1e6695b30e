import doctest
import importlib
import pkgutil
import re

import pytest

import abivirnet
from tests.support import ROOT, run_python

ORDER = ["layers", "video", "metrics", "search", "backbones", "data", "models", "training", "report", "pipeline", "cli"]
MODULES = [module.name for module in pkgutil.walk_packages(abivirnet.__path__, "abivirnet.")]


@pytest.mark.parametrize("package", ORDER)
def test_a_subpackage_imports_only_those_before_it(package):
    source = "".join(path.read_text() for path in (ROOT / "abivirnet" / package).glob("*.py"))
    assert set(re.findall(r"from abivirnet\.([a-z]+)", source)) <= set(ORDER[: ORDER.index(package) + 1])


def test_docstring_examples_run():
    modules = [importlib.import_module(name) for name in MODULES if not name.endswith("__main__")]
    results = [doctest.testmod(module) for module in modules]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 10


def test_the_public_names_load_without_keras():
    code = "import sys, abivirnet as a; print('numpy' in sys.modules); [getattr(a, n) for n in a.__all__]"
    assert run_python("-c", f"{code}; print('keras' in sys.modules)").stdout.split() == ["False", "False"]


def test_every_setting_and_preset_is_documented():
    manual = (ROOT / "docs" / "settings.md").read_text()
    presets = [path.stem for path in (ROOT / "abivirnet" / "presets").glob("*.yaml")]
    assert [name for name in [*abivirnet.Settings.model_fields, *presets] if f"`{name}`" not in manual] == []
