"""What each command takes."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from pathlib import Path

from abivirnet import __version__
from abivirnet.report.text import CAPTION_FORMATS, DESCRIPTION_FORMATS

# The flags of `caption` that are fields of SearchOptions.
SEARCH_FLAGS: dict[str, tuple[type, str]] = {
    "sampling": (str, "max_likelihood (beam search), multinomial or consensus"),
    "beam_size": (int, "1 is greedy"),
    "consensus_samples": (int, "captions to draw for a consensus"),
    "n_best": (int, "captions to print for each video"),
    "temperature": (float, "for drawing words"),
    "top_k": (int, "draw among this many words; 0 for all"),
    "top_p": (float, "draw among the words that hold this much probability"),
    "seed": (int, "for drawing words"),
}
_MODEL_HELP = "a model's folder, or `bundled`; repeat it for an ensemble"


def add_settings(parser: ArgumentParser, default: Path | None = None) -> ArgumentParser:
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE", help="settings, as listed in docs/settings.md")
    parser.add_argument("--changes", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="the same")
    where = default or "./config.py, if there is one"
    parser.add_argument("-c", "--config", default=default, metavar="FILE", help=f".py or YAML (default: {where})")
    return parser


def main_job_parser(config: Path) -> ArgumentParser:
    description = "Extract features, train a captioner, and score it on the test split, as config.py says."
    return add_settings(ArgumentParser(description=description), config)


def command_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="abivirnet", description="Describe video clips in a sentence.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")

    _add_caption(command("caption", "describe each clip in a sentence"))
    _add_describe(command("describe", "describe whole videos shot by shot, as subtitles or a page"))
    init = command("init", "write a config.py to edit")
    init.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="DIR", help="default: this folder")
    add_settings(command("run", "extract, train and evaluate, as main.py does"))
    add_settings(command("check", "report what the data holds and what is wrong with it"))
    _add_scheduler(add_settings(command("extract", "cache the features of the videos")))
    add_settings(command("train", "train a captioner, and print its folder"))
    add_settings(command("tune", "search for the best settings at random, and print them"))
    _add_pretrain_motion(command("pretrain-motion", "train the motion network on action datasets, and score it"))
    evaluate = add_settings(command("evaluate", "caption a split with a trained model, and score it"))
    evaluate.add_argument("--model", action="append", metavar="DIR", help=f"{_MODEL_HELP} (default: the settings' run)")
    score = command("score", "score captions against references")
    score.add_argument("hypotheses", metavar="HYPOTHESES", help="a caption file with one caption a clip")
    score.add_argument("references", metavar="REFERENCES", help="a caption file with the same clips")
    score.add_argument("--id-mapping", metavar="FILE", help="`clip id<SPACE>alias` lines, as MSVD has")
    score.add_argument("--subset", action="store_true", help="ignore references of clips that have no hypothesis")
    score.add_argument("--language", help="which references to keep, where the file names several languages")
    compare = command("compare", "print runs side by side, and test each difference from the first")
    compare.add_argument("runs", nargs="+", metavar="RUN", help="folders of runs that were scored on the same clips")
    for with_split in (evaluate, compare):
        with_split.add_argument("--split", choices=("train", "val", "test"), default="test")
    for scoring in (evaluate, score, compare):
        scoring.add_argument("--json", action="store_true", help="print one JSON object")
    return parser


def _add_caption(parser: ArgumentParser) -> None:
    parser.add_argument(
        "videos", nargs="+", metavar="VIDEO", help="videos, pictures, folders of frames, or folders of those"
    )
    parser.add_argument("--format", choices=CAPTION_FORMATS, default="text")
    parser.add_argument("--explain", type=Path, metavar="FILE", help="draw where each word looked, as .png or .html")
    _add_model(parser, SEARCH_FLAGS)


def _add_describe(parser: ArgumentParser) -> None:
    parser.add_argument("videos", nargs="+", metavar="VIDEO", help="videos, or folders of them")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="a .vtt, .srt, .jsonl or .html file, or a folder for a file a video"
    )
    parser.add_argument("--format", choices=DESCRIPTION_FORMATS, help="for standard output, or for a folder")
    parser.add_argument("--frames-per-second", type=float, metavar="N", help="how many frames to look at")
    parser.add_argument("--cache", default="cache", metavar="DIR", help="remembers a collection's finished videos")
    _add_model(parser, {name: flag for name, flag in SEARCH_FLAGS.items() if name != "n_best"})


def _add_pretrain_motion(parser: ArgumentParser) -> None:
    parser.argument_default = SUPPRESS  # the defaults are those of `pretrain_motion`
    parser.add_argument("datasets", nargs="+", metavar="DATASET", help="folders that hold a folder for each class")
    parser.add_argument("-o", "--output", metavar="DIR", help="the run's folder (default: runs/motion)")
    parser.add_argument("--size", choices=("paper", "small"), help="default: paper; small suits a CPU")
    parser.add_argument(
        "--splits", type=_named_path, action="append", metavar="NAME=PATH", help="a dataset's folder of split files"
    )
    parser.add_argument("--split-number", type=int, metavar="N", help="which of the official splits (default: 1)")
    for name in ("batch-size", "max-updates", "eval-each", "patience", "seed"):
        parser.add_argument(f"--{name}", type=int, metavar="N")
    for name in ("lr", "dropout"):
        parser.add_argument(f"--{name}", type=float, metavar="X")
    parser.add_argument("--no-flip", dest="flip", action="store_false", help="for classes that tell left from right")
    parser.add_argument("--cache", metavar="DIR", help="for the descriptors (default: cache)")
    parser.add_argument("--overwrite", action="store_true", help="replace the network that is there")


def _add_model(parser: ArgumentParser, search_flags: dict[str, tuple[type, str]]) -> None:
    parser.add_argument("--model", action="append", metavar="DIR", help=f"{_MODEL_HELP} (default: bundled)")
    parser.add_argument(
        "--weights", type=_named_path, action="append", default=[], metavar="NAME=PATH", help="a backbone's weights"
    )
    parser.add_argument("--precision", choices=("auto", "float32", "bfloat16"), default="auto")
    parser.add_argument(
        "--backbone", type=Path, action="append", default=[], metavar="FILE", help="defines a backbone of your own"
    )
    _add_scheduler(parser)
    search = parser.add_argument_group("search (default: as saved with the model)")
    for name, (kind, summary) in search_flags.items():
        search.add_argument(f"--{name.replace('_', '-')}", type=kind, help=summary)


def _add_scheduler(parser: ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="spread the files over a Dask scheduler's workers")


def _named_path(argument: str) -> tuple[str, Path]:
    name, _, path = argument.partition("=")
    if not path:
        raise ArgumentTypeError(f"write it as NAME=PATH, not {argument}")
    return name, Path(path).expanduser()
