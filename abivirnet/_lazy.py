"""Package attributes that import their module on first use, so that Keras loads only when it is needed."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def lazy_exports(package: str, names_by_module: dict[str, list[str]]) -> Callable[[str], Any]:
    """Returns a module-level `__getattr__` that serves these names, and the package's submodules."""

    def get(name: str) -> Any:
        for module, names in names_by_module.items():
            if name in names:
                return getattr(import_module(f"{package}.{module}"), name)
        if name.isidentifier() and not name.startswith("_") and find_spec(f"{package}.{name}"):
            return import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return get
