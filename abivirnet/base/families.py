"""How a user's class joins the table of backbones, encoders or metrics."""

import runpy
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from inspect import isclass, ismodule
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from abivirnet.base.messages import AbivirnetError
from abivirnet.base.runtime import configure_tensorflow


class Member:
    """A subclass that is defined outside this package, and has a `name`, adds itself to its family's table."""

    name: str = ""
    _table = ""  # as "module:NAME", since that module imports the built-in members

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls) and not is_built_in(cls):
            table = resolve_name(cls._table)
            if cls.name in table and is_built_in(table[cls.name]):
                raise ValueError(f"A built-in class has this name. Received: name={cls.name!r}")
            table[cls.name] = cls


def is_built_in(kind: type) -> bool:
    return kind.__module__.startswith("abivirnet.")


def defines_member(names: Mapping[str, Any]) -> bool:
    """Whether a program's names, or those of a module that it imports, have such a class of the user's."""
    imported = (value for module in names.values() if ismodule(module) for value in vars(module).values())
    classes = filter(isclass, [*names.values(), *imported])
    return any(Member in kind.__mro__ and not is_built_in(kind) for kind in classes)


def run_program(path: Path) -> dict[str, Any]:
    """Runs a user's Python file, which may define such classes, and returns the names that it defines."""
    if not path.is_file():
        raise AbivirnetError(f"{path} does not exist. Check the path.")
    configure_tensorflow()
    with users_code(path):
        return runpy.run_path(str(path))


@contextmanager
def users_code(path: Path) -> Iterator[None]:
    """Reports an error by its line in the user's file."""
    try:
        yield
    except Exception as error:  # it is the user's program, so anything may be raised
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        line, reason = (error.lineno, error.msg) if isinstance(error, SyntaxError) else (lines and lines[-1], error)
        raise AbivirnetError(f"{path}{f', line {line}' if line else ''}: {type(error).__name__}: {reason}") from None
