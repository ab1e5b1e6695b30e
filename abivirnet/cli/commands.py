"""Hands each command's arguments to the pipeline. Imports wait until the arguments have been read."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import abivirnet
from abivirnet.cli.arguments import SEARCH_FLAGS, command_parser, main_job_parser
from abivirnet.cli.console import print_results
from abivirnet.report.text import accuracy_lines, caption_lines, comparison_lines, score_lines

if TYPE_CHECKING:
    from abivirnet import Settings


def main(argv: Sequence[str] | None = None) -> int:
    """The `abivirnet` command."""
    arguments = _parse(command_parser(), argv)
    return print_results(lambda: _COMMANDS[arguments.command](arguments))


def run_config(config: Path, argv: Sequence[str] | None = None) -> int:
    """`python main.py`."""
    arguments = _parse(main_job_parser(config), argv)
    return print_results(lambda: _run(arguments))


def _parse(parser: ArgumentParser, argv: Sequence[str] | None) -> Namespace:
    """Lets settings and videos come on both sides of a flag, which argparse does not with subcommands."""
    words = sys.argv[1:] if argv is None else argv
    # A file's name may start with a dash, as many of MSVD's do.
    words = [f"./{word}" if word.startswith("-") and "." in word and Path(word).exists() else word for word in words]
    arguments, rest = parser.parse_known_args(words)
    listed = next(
        (getattr(arguments, name) for name in ("settings", "videos", "runs", "datasets") if name in arguments), None
    )
    if rest and (listed is None or any(word.startswith("-") for word in rest)):
        hint = ". Write a setting as KEY=VALUE" * hasattr(arguments, "settings")
        parser.error(f"unrecognized arguments: {' '.join(rest)}{hint}")
    if listed is not None:
        listed += rest
    return arguments


def _settings(arguments: Namespace) -> "Settings":
    from abivirnet.pipeline.loading import load_settings, parse_overrides

    config = arguments.config or ("config.py" if Path("config.py").exists() else None)
    flags = {"SCHEDULER": arguments.scheduler} if getattr(arguments, "scheduler", None) else {}
    return load_settings(config, **parse_overrides(arguments.settings + arguments.changes) | flags)


def _scores(scores: dict[str, float], as_json: bool) -> Iterable[str]:
    return [json.dumps(scores)] if as_json else score_lines(scores)


def _init(arguments: Namespace) -> Iterable[str]:
    from abivirnet.pipeline.starter import write_config

    return [str(write_config(arguments.folder))]


def _run(arguments: Namespace) -> Iterable[str]:
    settings = _settings(arguments)
    from abivirnet.pipeline import steps

    return caption_lines(steps.sample(settings)) if settings.MODE == "sampling" else score_lines(steps.run(settings))


def _check(arguments: Namespace) -> Iterable[str]:
    settings = _settings(arguments)
    from abivirnet.pipeline.checking import check

    return check(settings)


def _extract(arguments: Namespace) -> Iterable[str]:
    settings = _settings(arguments)
    return [f"{abivirnet.extract(settings)} clips have features"]


def _train(arguments: Namespace) -> Iterable[str]:
    settings = _settings(arguments)
    return [str(abivirnet.train(settings))]


def _tune(arguments: Namespace) -> Iterable[str]:
    settings = _settings(arguments)
    return [json.dumps(abivirnet.tune(settings))]


def _pretrain_motion(arguments: Namespace) -> Iterable[str]:
    options = {name: value for name, value in vars(arguments).items() if name != "command"}
    options["splits"] = dict(options.get("splits", ()))
    return accuracy_lines(abivirnet.pretrain_motion(**options))


def _evaluate(arguments: Namespace) -> Iterable[str]:
    settings = _settings(arguments)
    return _scores(abivirnet.evaluate(settings, arguments.model, arguments.split), arguments.json)


def _model_options(arguments: Namespace) -> dict[str, Any]:
    from abivirnet.pipeline.loading import run_program

    for file in arguments.backbone:
        run_program(file)
    search = {name: value for name in SEARCH_FLAGS if (value := getattr(arguments, name, None)) is not None}
    model = {"model": arguments.model or "bundled", "weights": dict(arguments.weights)}
    return {**model, "precision": arguments.precision, "scheduler": arguments.scheduler, **search}


def _caption(arguments: Namespace) -> Iterable[str]:
    captions = abivirnet.caption_all(arguments.videos, explain=arguments.explain, **_model_options(arguments))
    return caption_lines(captions, arguments.format)


def _describe(arguments: Namespace) -> Iterable[str]:
    from abivirnet.pipeline.describing import description_lines

    options = {name: getattr(arguments, name) for name in ("output", "format", "frames_per_second", "cache")}
    return description_lines(arguments.videos, **options, **_model_options(arguments))


def _compare(arguments: Namespace) -> Iterable[str]:
    comparison = abivirnet.compare(arguments.runs, arguments.split)
    return [json.dumps(comparison)] if arguments.json else comparison_lines(comparison)


def _score(arguments: Namespace) -> Iterable[str]:
    files = arguments.hypotheses, arguments.references
    return _scores(
        abivirnet.score(*files, id_mapping=arguments.id_mapping, subset=arguments.subset, language=arguments.language),
        arguments.json,
    )


_COMMANDS = {
    "init": _init,
    "run": _run,
    "check": _check,
    "extract": _extract,
    "train": _train,
    "tune": _tune,
    "pretrain-motion": _pretrain_motion,
    "evaluate": _evaluate,
    "caption": _caption,
    "describe": _describe,
    "compare": _compare,
    "score": _score,
}
