"""Declaring and checking options. Each is one field, from which its flag and its row in the manual follow."""

import os
import reprlib
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from abivirnet.base.messages import AbivirnetError

Group = TypeVar("Group")

CHECKED = ConfigDict(extra="forbid", allow_inf_nan=False)
ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
COMMAS = BeforeValidator(lambda value: [name.strip() for name in value.split(",")] if isinstance(value, str) else value)

Count = Annotated[int, Field(ge=1)]
Whole = Annotated[int, Field(ge=0)]
Amount = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, lt=1)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
UserPath = Annotated[Path, AfterValidator(lambda path: Path(os.path.expanduser(path)))]  # noqa: PTH111 (never raises)


class OptionGroup(BaseModel):
    """The settings that one stage needs. `Settings` is all such groups together."""

    model_config = CHECKED | {"frozen": True}


def option(default: Any, description: str) -> Any:
    return Field(default=default, description=description)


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
