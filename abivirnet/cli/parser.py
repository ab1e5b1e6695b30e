"""Reads the command line, and turns it into a command's keywords."""

import sys
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from abivirnet import __version__
from abivirnet.cli.arguments import add_settings
from abivirnet.cli.commands import COMMANDS
from abivirnet.cli.console import print_results


def main(argv: Sequence[str] | None = None) -> int:
    """The `abivirnet` command. Returns its exit status."""
    parser = ArgumentParser(prog="abivirnet", description="Describe video clips in a sentence.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        description = f"{command.summary[0].upper()}{command.summary[1:]}."
        # A flag that is not given is not passed on, so the defaults are those of the command's function.
        subparser = commands.add_parser(name, help=command.summary, description=description, argument_default=SUPPRESS)
        for add_argument in command.arguments:
            add_argument(subparser)
    arguments = _parse(parser, argv)
    return print_results(lambda: COMMANDS[arguments.pop("command")].run(**_keywords(arguments)))


def run_config(config: Path, argv: Sequence[str] | None = None) -> int:
    """`python main.py`. Returns its exit status."""
    description = "Extract features, train a captioner, and score it on the test split, as config.py says."
    arguments = _parse(add_settings(ArgumentParser(description=description), config), argv)
    return print_results(lambda: COMMANDS["run"].run(**_keywords(arguments)))


def _parse(parser: ArgumentParser, argv: Sequence[str] | None) -> dict[str, Any]:
    """Lets settings and videos come on both sides of a flag, which argparse does not with subcommands."""
    words = sys.argv[1:] if argv is None else argv
    # A file's name may start with a dash, as many of MSVD's do.
    words = [f"./{word}" if word.startswith("-") and "." in word and Path(word).exists() else word for word in words]
    arguments, rest = parser.parse_known_args(words)
    listed = next((name for name in ("settings", "videos", "runs", "datasets", "query") if name in arguments), None)
    if rest and (listed is None or any(word.startswith("-") for word in rest)):
        hint = ". Write a setting as KEY=VALUE" if listed == "settings" else ""
        parser.error(f"unrecognized arguments: {' '.join(rest)}{hint}")
    return vars(arguments) | ({listed: getattr(arguments, listed) + rest} if listed else {})


def _keywords(arguments: dict[str, Any]) -> dict[str, Any]:
    arguments |= {name: dict(arguments[name]) for name in ("weights", "splits") if name in arguments}
    if "settings" in arguments:
        from abivirnet.settings.config_files import load_settings, parse_overrides

        config = arguments.pop("config") or ("config.py" if Path("config.py").exists() else None)
        overrides = parse_overrides(arguments["settings"] + arguments.pop("changes"))
        if "scheduler" in arguments:
            overrides["SCHEDULER"] = arguments.pop("scheduler")
        if arguments.pop("overwrite", False):
            overrides["OVERWRITE"] = True
        arguments["settings"] = load_settings(config, **overrides)
    return arguments
