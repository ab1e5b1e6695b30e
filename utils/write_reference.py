"""Writes what follows from the declarations of the options: their typed keywords, and docs/settings.md's tables."""

import dataclasses
import inspect
import re
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from abivirnet._options import settings_of
from abivirnet.models.architecture import NetworkOptions
from abivirnet.search import SearchOptions
from abivirnet.settings.declarations import GROUPS
from abivirnet.training.plan import MotionPlan

ROOT = Path(__file__).parent.parent
MARK = "<!-- utils/write_reference.py writes the rest of this page. -->\n"
KEYWORDS = {"SearchKeywords": SearchOptions, "NetworkKeywords": NetworkOptions, "MotionKeywords": MotionPlan}


def keywords_module() -> str:
    parts = ['"""Options as keywords, for editors. utils/write_reference.py writes this file."""\n']
    parts.append("from typing import Literal, TypedDict\n\n")
    for name, group in KEYWORDS.items():
        fields = "".join(f"    {field}: {spelled(kind)} | None\n" for field, kind in get_type_hints(group).items())
        parts.append(f"class {name}(TypedDict, total=False):\n{fields}\n")
    return "\n".join(parts).rstrip() + "\n"


def spelled(kind: Any) -> str:
    return re.sub(r"\btyping\.", "", inspect.formatannotation(kind)).replace("'", '"')


def settings_tables() -> str:
    lines = []
    for title, group in GROUPS.items():
        types = get_type_hints(group)
        lines += ["", f"## {title}", "", inspect.cleandoc(group.__doc__), "", "| Setting | Default | Meaning |"]
        lines.append("|---|---|---|")
        for name, field in settings_of(group).items():
            lines.append(
                f"| `{name}` | {default(field)} | {choices(types[field.name])}{field.metadata['description']} |"
            )
    return "\n".join(lines) + "\n"


def default(field: dataclasses.Field[Any]) -> str:
    if field.default in (None, (), dataclasses.MISSING):
        return ""
    return f"`{list(field.default) if isinstance(field.default, tuple) else field.default}`"


def choices(kind: Any) -> str:
    return ", ".join(f"`{choice}`" for choice in get_args(kind)) + ". " if get_origin(kind) is Literal else ""


def files() -> dict[Path, str]:
    """Each file as it should be."""
    settings = ROOT / "docs" / "settings.md"
    return {
        ROOT / "abivirnet" / "_keywords.py": keywords_module(),
        settings: settings.read_text(encoding="utf-8").partition(MARK)[0] + MARK + settings_tables(),
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
