"""Writes what follows from the code: the options' typed keywords, docs/settings.md's tables, and docs/reference.md."""

import dataclasses
import importlib
import inspect
import re
import textwrap
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from abivirnet._options import settings_of
from abivirnet._runtime import start_keras
from abivirnet.models.architecture import NetworkOptions
from abivirnet.search import SearchOptions
from abivirnet.settings.declarations import GROUPS
from abivirnet.training.plan import MotionPlan

ROOT = Path(__file__).parent.parent
MARK = "<!-- utils/write_reference.py writes the rest of this page. -->\n"
KEYWORDS = {"SearchKeywords": SearchOptions, "NetworkKeywords": NetworkOptions, "MotionKeywords": MotionPlan}
PARTS = ("data", "models", "layers", "search", "metrics", "backbones", "video", "cli")
PACKAGES = ["abivirnet", *(f"abivirnet.{part}" for part in PARTS)]
NOT_CALLED = {"AbivirnetError", "Decoder", "Encoder", "Metric", "Settings"}
METHODS = {  # those that are public
    "VideoCaptioner": "caption rate explain caption_all",
    "Dataset": "features references decode batches_per_epoch batches tf_dataset search beam_search sample",
    "Vocabulary": "from_captions encode decode",
    "Captioner": "create load save caption network",
    "Encoder": "encode",
    "AttentionLSTM": "start word_gates step",
    "FeatureNormalization": "adapt",
    "Decoder": "start step",
    "Metric": "score",
    "Backbone": "prepare embed",
}


def keywords_module() -> str:
    parts = ['"""Options as keywords, for editors. utils/write_reference.py writes this file."""\n']
    parts.append("from typing import Literal, TypedDict\n\n")
    for name, group in KEYWORDS.items():
        fields = "".join(
            f"    {field}: {spelled(kind).removesuffix(' | None')} | None\n"
            for field, kind in get_type_hints(group).items()
        )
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
    return (
        "One of " + ", ".join(f"`{choice}`" for choice in get_args(kind)) + ". " if get_origin(kind) is Literal else ""
    )


def reference() -> str:
    start_keras()
    parts = ["# Reference", "`python utils/write_reference.py` writes this page from the docstrings."]
    for package in PACKAGES:
        module = importlib.import_module(package)
        parts.append(f"## {package}")
        for name in sorted(module.__all__, key=str.lower):
            if callable(value := getattr(module, name)):
                parts += entry(f"### {name}", name, value)
            for member in METHODS.get(name, "").split():
                parts += entry(f"#### {name}.{member}", member, getattr(value, member))
    return "\n\n".join(parts) + "\n"


def entry(heading: str, name: str, value: Any) -> list[str]:
    if not value.__doc__:
        raise ValueError(f"{heading} needs a docstring.")
    parts = [heading]
    if callable(value) and name not in NOT_CALLED:
        parameters = (one.replace(annotation=one.empty) for one in inspect.signature(value).parameters.values())
        signature = inspect.Signature([one for one in parameters if one.name != "self"])
        parts.append(textwrap.fill(f"{name}{signature}", 116, initial_indent=" " * 4, subsequent_indent=" " * 8))
    return parts + [markdown(block) for block in inspect.cleandoc(value.__doc__).split("\n\n")]


def markdown(block: str) -> str:
    """One paragraph or section of a docstring in Google's style."""
    title, _, body = block.partition(":\n")
    if title == "Example":
        return f"```pycon\n{textwrap.dedent(body)}\n```"
    if title in ("Args", "Call arguments", "Attributes"):
        return f"{title}:\n\n" + re.sub(r"(?m)^(\S+):", r"- `\1`:", textwrap.dedent(body))
    return f"Returns: {textwrap.dedent(body)}" if title == "Returns" else block


def files() -> dict[Path, str]:
    """Each file as it should be."""
    settings = ROOT / "docs" / "settings.md"
    return {
        ROOT / "abivirnet" / "_keywords.py": keywords_module(),
        ROOT / "docs" / "reference.md": reference(),
        settings: settings.read_text(encoding="utf-8").partition(MARK)[0] + MARK + settings_tables(),
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
