import ast
import doctest
import importlib
import inspect
import pkgutil
import re
import runpy
import sys
import tomllib
from importlib import metadata
from typing import get_type_hints

import pytest

import abivirnet
from abivirnet.models.architecture import NetworkKeywords, NetworkOptions
from abivirnet.search.options import SearchKeywords, SearchOptions
from abivirnet.training.plan import MotionKeywords, MotionPlan
from tests.support import ROOT, run_python

ORDER = ["base", "layers", "video", "metrics", "search", "lite", "backbones", "migration", "data", "models"]
ORDER += ["training", "report", "settings", "inference", "library", "narration", "server", "runs", "commands", "cli"]
PACKAGE = ROOT / "abivirnet"
MODULES = [module.name for module in pkgutil.walk_packages(abivirnet.__path__, "abivirnet.")]


def nodes(folder):
    return [node for path in folder.rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))]


def imports(folder):
    """The dotted name of all that is imported, at any depth of folders and of functions."""
    statements = [node for node in nodes(folder) if isinstance(node, (ast.Import, ast.ImportFrom))]
    return {
        f"{node.module}.{name.name}" if isinstance(node, ast.ImportFrom) else name.name
        for node in statements
        for name in node.names
    }


def own_imports(package):
    return [name.split(".")[1:] for name in imports(PACKAGE / package) if name.startswith("abivirnet.")]


def test_every_subpackage_has_its_place():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(ORDER)


@pytest.mark.parametrize("package", ORDER)
def test_a_subpackage_imports_only_those_before_it_and_none_of_their_private_names(package):
    others = [parts for parts in own_imports(package) if parts[0] not in (package, "__version__")]
    assert {parts[0] for parts in others} <= set(ORDER[: ORDER.index(package)])
    assert [parts for parts in others if any(part.startswith("_") for part in parts[1:])] == []


def test_only_commands_and_runs_see_the_settings():
    seeing = {package for package in ORDER if any(parts[-1] == "Settings" for parts in own_imports(package))}
    assert seeing == {"settings", "runs", "commands"}


def test_every_imported_library_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    requirements = [
        *project["dependencies"],
        *(one for extra in project["optional-dependencies"].values() for one in extra),
    ]

    def plain(name):
        return re.match(r"[\w-]+", name)[0].lower().replace("_", "-")

    declared, makers = set(map(plain, requirements)), metadata.packages_distributions()
    declared.add("cloudpickle")  # Dask's own
    libraries = {name.partition(".")[0] for name in imports(PACKAGE)} - sys.stdlib_module_names - {"abivirnet"}
    assert [name for name in libraries if not declared & set(map(plain, makers.get(name, [name])))] == []


def test_docstring_examples_run():
    modules = [importlib.import_module(name) for name in MODULES if not name.endswith("__main__")]
    results = [doctest.testmod(module) for module in modules]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 10


def test_the_public_names_are_listed_and_load_without_keras():
    code = "import sys, abivirnet as a; print('caption' in dir(a), 'numpy' in sys.modules); from abivirnet import *"
    assert run_python("-c", f"{code}; print('keras' in sys.modules)").stdout.split() == ["True", "False", "False"]


@pytest.mark.parametrize("name", sorted(set(abivirnet.__all__) - {"AbivirnetError", "Settings", "load_settings"}))
def test_a_public_function_types_its_arguments(name):
    for parameter in inspect.signature(getattr(abivirnet, name)).parameters.values():
        assert parameter.annotation is not parameter.empty


@pytest.mark.parametrize(
    ("keywords", "options"),
    [(SearchKeywords, SearchOptions), (NetworkKeywords, NetworkOptions), (MotionKeywords, MotionPlan)],
)
def test_the_typed_keywords_are_those_of_their_options(keywords, options):
    assert get_type_hints(keywords) == {name: kind | None for name, kind in get_type_hints(options).items()}


def test_only_the_migration_names_an_earlier_release():
    naming = {path.parent.name for path in PACKAGE.rglob("*.py") if re.search("d9a357f|9cb4654", path.read_text())}
    assert naming == {"migration"}


def test_the_command_starts_without_the_scorers_or_keras():
    code = "import sys, abivirnet.cli, abivirnet.commands.caption; print(*sys.modules)"
    loaded = set(run_python("-c", code).stdout.split())
    assert "abivirnet.cli" in loaded and not loaded & {"pycocoevalcap", "keras", "tensorboard", "nltk"}


def test_the_reference_follows_from_the_declarations():
    for path, text in runpy.run_path(ROOT / "utils" / "write_reference.py")["files"]().items():
        assert path.read_text(encoding="utf-8") == text, "Run: python utils/write_reference.py"


def test_every_preset_is_documented():
    manual = (ROOT / "docs" / "settings.md").read_text()
    presets = [path.stem for path in (PACKAGE / "settings" / "presets").glob("*.yaml")]
    assert presets and [name for name in presets if f"`{name}`" not in manual] == []


def test_the_docs_links_and_the_files_that_they_name_exist():
    def anchors(path):
        titles = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        text = page.read_text(encoding="utf-8")
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, file, anchor)
        for file in re.findall(r"`(\w+/[\w/]+\.py)`", text):
            assert (ROOT / file).exists() or (PACKAGE / file).exists(), (page.name, file)
