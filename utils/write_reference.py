"""Writes what follows from the code: docs/settings.md's tables, and docs/reference.md."""

import importlib
import inspect
import re
import textwrap
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from abivirnet.base.options import OptionGroup
from abivirnet.base.runtime import start_keras
from abivirnet.data.options import DataOptions, FeatureOptions, MixtureOptions, VocabularyOptions
from abivirnet.settings.groups import HardwareOptions, NetworkSettings, RunOptions, SearchSettings, TuningOptions
from abivirnet.training.plan import TrainingPlan

ROOT = Path(__file__).parent.parent
MARK = "<!-- utils/write_reference.py writes the rest of this page. -->\n"
GROUPS: dict[str, type[OptionGroup]] = {
    "Run": RunOptions,
    "Hardware": HardwareOptions,
    "Data": DataOptions,
    "More data": MixtureOptions,
    "Vocabulary": VocabularyOptions,
    "Features": FeatureOptions,
    "Model": NetworkSettings,
    "Training": TrainingPlan,
    "Search": SearchSettings,
    "Tuning": TuningOptions,
}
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


def settings_tables() -> str:
    lines = []
    for title, group in GROUPS.items():
        lines += ["", f"## {title}", "", inspect.cleandoc(group.__doc__ or ""), "", "| Setting | Default | Meaning |"]
        lines.append("|---|---|---|")
        for name, field in group.model_fields.items():
            lines.append(f"| `{name}` | {default(field)} | {choices(field.annotation)}{field.description} |")
    return "\n".join(lines) + "\n"


def default(field: FieldInfo) -> str:
    if field.default in (None, (), {}):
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
        ROOT / "docs" / "reference.md": reference(),
        settings: settings.read_text(encoding="utf-8").partition(MARK)[0] + MARK + settings_tables(),
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
