"""The arguments that several commands share, and flags made from a group of options."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Callable, Iterator
from operator import methodcaller
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from abivirnet.search.options import SearchOptions

Argument = Callable[[ArgumentParser], object]  # adds itself


def argument(*names: str, **options: Any) -> Argument:
    return methodcaller("add_argument", *names, **options)


def flags_of(group: Any, without: str = "", default: str = "") -> Iterator[Argument]:
    """A flag for each field. One that is True by default has a flag that turns it off."""
    types = get_type_hints(group)
    for name, field in group.__pydantic_fields__.items():
        flag = name.replace("_", "-")
        summary = f"{field.description} (default: {default or field.default})"
        if field.default is True and default:  # which may be either
            yield argument(f"--{flag}", action=BooleanOptionalAction, help=summary)
        elif field.default is True:
            summary = f"Turns this off: {field.description}"
            yield argument(f"--no-{flag}", dest=name, action="store_false", help=summary)
        elif get_origin(types[name]) is Literal:
            yield argument(f"--{flag}", type=str.lower, choices=get_args(types[name]), help=summary)
        elif str in get_args(types[name]):
            yield argument(f"--{flag}", metavar="NAME", help=summary)
        elif name != without:
            yield argument(f"--{flag}", type=types[name], metavar="N", help=summary)


def named_path(word: str) -> tuple[str, Path]:
    name, _, path = word.partition("=")
    if not path:
        raise ArgumentTypeError(f"write it as NAME=PATH, not {word}")
    return name, Path(path).expanduser()


def add_settings(parser: ArgumentParser, default: Path | None = None) -> ArgumentParser:
    listed = {"metavar": "KEY=VALUE", "default": [], "action": "extend"}
    argument("settings", nargs="*", help="settings, as listed in docs/settings.md", **listed)(parser)
    argument("--changes", nargs="+", help="more settings, as the original's main.py takes them", **listed)(parser)
    argument("--overwrite", action="store_true", help="the same as OVERWRITE=True")(parser)
    where = default or "./config.py, if there is one"
    parser.add_argument("-c", "--config", default=default, metavar="FILE", help=f".py or YAML (default: {where})")
    return parser


def model_argument(default: str, also: str = "") -> Argument:
    summary = f"a model's folder, `bundled` or `latest`; repeat it for an ensemble{also} (default: {default})"
    return argument("--model", action="append", metavar="DIR", help=summary)


def precision_argument(*choices: str) -> Argument:
    return argument("--precision", choices=choices, default=choices[0], help=f"default: {choices[0]}, the fastest")


def captioner_arguments(without: str = "") -> list[Argument]:
    """Those of `VideoCaptioner`."""
    return [
        model_argument("bundled", also="; or a video-language model's name on the Hugging Face Hub, or its folder"),
        argument("--prompt", metavar="TEXT", help="what a model from the Hub is asked (default: for a short sentence)"),
        WEIGHTS,
        precision_argument("auto", "int8", "float32", "bfloat16"),
        argument(
            "--all-frames", action="store_true", help="have the bundled model look at all 8 frames, which is slower"
        ),
        argument("--backbone", type=Path, action="append", metavar="FILE", help="defines a backbone of your own"),
        ENCODER,
        *flags_of(SearchOptions, without, default="the model's"),
    ]


WEIGHTS = argument("--weights", type=named_path, action="append", metavar="NAME=PATH", help="a backbone's weights")
ENCODER = argument("--encoder", type=Path, action="append", metavar="FILE", help="defines an encoder of your own")
LIBRARY = argument("--library", metavar="DIR", help="default: ABIVIRNET_LIBRARY, or else one in your data folder")
MIN_CONFIDENCE = argument(
    "--min-confidence", type=float, metavar="N", help="mark captions under it, from 0 to 1, as doubtful"
)
OVERWRITE = argument("--overwrite", action="store_true", help="replace outputs that you wrote or have edited")
SCHEDULER = argument("--scheduler", metavar="ADDRESS", help="spread the files over a Dask scheduler's workers")
SPLIT = argument("--split", choices=("train", "val", "test"), help="default: test")
JSON = argument("--json", dest="as_json", action="store_true", help="print one JSON object")
