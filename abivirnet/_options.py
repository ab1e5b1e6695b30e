"""Declaring an option once, as a field of a group.

Its setting, its flag, its keyword argument and its row in `docs/settings.md` all follow from that field.
"""

import dataclasses
import inspect
import os
import reprlib
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_type_hints

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from abivirnet._messages import AbivirnetError

Group = TypeVar("Group")
Function = TypeVar("Function", bound=Callable[..., Any])

CHECKED = ConfigDict(extra="forbid", allow_inf_nan=False)
ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
COMMAS = BeforeValidator(lambda value: [name.strip() for name in value.split(",")] if isinstance(value, str) else value)

Count = Annotated[int, Field(ge=1)]
Whole = Annotated[int, Field(ge=0)]
Amount = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, lt=1)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
UserPath = Annotated[Path, AfterValidator(lambda path: Path(os.path.expanduser(path)))]  # noqa: PTH111 (never raises)


def option(default: Any, description: str, setting: str | None = "") -> Any:
    """A group's field. Its setting is its name in capitals, unless `setting` gives another name, or None for none."""
    metadata = {"description": description, "setting": setting}
    if isinstance(default, dict):
        return dataclasses.field(default_factory=default.copy, metadata=metadata)
    return dataclasses.field(default=default, metadata=metadata)


def settings_of(group: Any) -> dict[str, dataclasses.Field[Any]]:
    """A group's fields, by the names of their settings."""
    fields = (field for field in dataclasses.fields(group) if field.metadata["setting"] is not None)
    return {field.metadata["setting"] or field.name.upper(): field for field in fields}


def one_of(table: Collection[str]) -> AfterValidator:
    """Accepts a table's names in any letter case, as the table is at that moment."""

    def spell(value: str) -> str:
        for name in table:
            if name.lower() == value.lower():
                return name
        raise ValueError(f"Use one of {', '.join(map(repr, table))}, or define your own of that name in config.py")

    return AfterValidator(spell)


def with_keys_of(model: type[BaseModel], written: object) -> dict[str, Any]:
    """A mapping of that model's fields, in any letter case."""
    names = ", ".join(model.model_fields)
    if not isinstance(written, dict):
        raise ValueError(f"Write {{KEY: value}} in its place, which takes only {names}")
    keys = {str(key).upper(): value for key, value in written.items()}
    if unknown := keys.keys() - model.model_fields.keys():
        raise ValueError(f"It has {min(unknown)}, and takes only {names}")
    return keys


def given(keywords: Mapping[str, Any], **defaults: Any) -> dict[str, Any]:
    """A keyword or a flag that is None was not given."""
    return defaults | {name: value for name, value in keywords.items() if value is not None}


def checked(group: Callable[..., Group], values: Mapping[str, Any]) -> Group:
    """Makes a group, or raises an error with a line for each wrong value."""
    try:
        return group(**values)
    except ValidationError as error:
        lines: dict[str, str] = {}
        for fault in error.errors():
            place = list(map(str, fault["loc"]))
            is_inner_setting = place and place[-1].isupper()  # as in EXTRA_DATA.photos.WEIGHT
            name = ".".join(place if is_inner_setting else place[:1])
            reason = fault["msg"].removeprefix("Value error, ")
            lines.setdefault(name, f"{name} cannot be {reprlib.repr(fault['input'])}. {reason}." if name else reason)
        raise AbivirnetError("\n".join(lines.values())) from None


def keywords_from(group: type) -> Callable[[Function], Function]:
    """Names the fields of a group, or of a TypedDict, in place of a function's `**keywords`, for `help`."""

    def decorate(function: Any) -> Any:
        signature = inspect.signature(function)
        keywords = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind | None)
            for name, kind in get_type_hints(group).items()
        ]
        function.__signature__ = signature.replace(parameters=[*list(signature.parameters.values())[:-1], *keywords])
        return function

    return decorate
