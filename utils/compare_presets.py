"""Trains presets over several seeds, and prints a Markdown table of their test scores' mean and standard deviation.

Each row's CIDEr gets an interval, and is tested against that of the row above. Seeds count up from SEED.
Finished runs are used again, so the same command goes on where it stopped.
"""

import argparse
import re
import shlex
import statistics
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import abivirnet
from abivirnet.cli.arguments import add_settings
from abivirnet.cli.console import print_results
from abivirnet.metrics.clip_counts import ClipCounts, interval, paired_p_value
from abivirnet.runs.stored_counts import load_counts
from abivirnet.settings.config_files import parse_overrides

COLUMNS = ("Bleu_4", "METEOR", "CIDEr", "perplexity")
TESTED = "CIDEr"


def table(arguments: argparse.Namespace) -> Iterator[str]:
    overrides = parse_overrides(arguments.settings + arguments.changes)
    rows = {preset: overrides | {"PRESET": preset} for preset in arguments.presets.split(",")}
    for name, changes in arguments.also:
        if not re.fullmatch(r"\w[\w+-]*", name) or name in rows:
            raise abivirnet.AbivirnetError(f"--also cannot be called {name!r}. Give it a new name that suits a folder.")
        rows[name] = list(rows.values())[-1] | parse_overrides(shlex.split(changes))
    runs = {name: seeded(arguments, name, values) for name, values in rows.items()}
    scores = {name: [abivirnet.run(settings) for settings in seeds] for name, seeds in runs.items()}
    yield f"| Preset | {' | '.join(COLUMNS)} | {TESTED}'s 95% interval | {TESTED} against the row above |"
    yield "|---" * (len(COLUMNS) + 3) + "|"
    above: list[Path] = []
    for name, seeds in scores.items():
        cells = [cell([one[column] for one in seeds if column in one]) for column in COLUMNS]
        folders = [settings.STORE_PATH for settings in runs[name] if settings.STORE_PATH]
        cells += [own_interval(folders), paired_test(folders, above) if above else ""]
        yield f"| {name} | {' | '.join(cells)} |"
        above = folders


def seeded(arguments: argparse.Namespace, name: str, values: dict[str, object]) -> list[abivirnet.Settings]:
    first = abivirnet.load_settings(arguments.config, **values).SEED
    places = (
        {"SEED": seed, "STORE_PATH": arguments.output / f"{name}-{seed}"}
        for seed in range(first, first + arguments.seeds)
    )
    return [abivirnet.load_settings(arguments.config, **values | place) for place in places]


def cell(values: list[float]) -> str:
    if len(values) < 2:
        return "".join(f"{value:.1f}" for value in values)
    return f"{statistics.mean(values):.1f} ± {statistics.stdev(values):.1f}"


def resampled(seeds: Sequence[ClipCounts], random: np.random.Generator) -> np.ndarray:
    """A bootstrap over clips and seeds. Every model gets the same draws of clips."""
    by_seed = np.array([counts.bootstrap()[TESTED] for counts in seeds])  # (seeds, draws)
    drawn = random.integers(len(by_seed), size=by_seed.shape)
    return np.take_along_axis(by_seed, drawn, axis=0).mean(axis=0)


def own_interval(folders: Sequence[Path]) -> str:
    seeds = [load_counts(folder, "test")[0] for folder in folders]
    low, high = interval(resampled(seeds, np.random.default_rng(0)))
    return f"{low:.1f} to {high:.1f}"


def paired_test(ours: Sequence[Path], theirs: Sequence[Path]) -> str:
    stored = {folder: load_counts(folder, "test") for folder in (*ours, *theirs)}
    if len({references for _, references, _ in stored.values()}) > 1:
        return "Other test clips"
    random = np.random.default_rng(0)
    models = [[stored[folder][0] for folder in folders] for folders in (ours, theirs)]
    means = [np.mean([counts.scores()[TESTED] for counts in seeds]) for seeds in models]
    draws = [resampled(seeds, random) for seeds in models]
    low, high = interval(draws[0] - draws[1])
    return f"{means[0] - means[1]:+.1f} ({low:+.1f} to {high:+.1f}), p = {paired_p_value(*draws):.2g}"


if __name__ == "__main__":
    parser = add_settings(argparse.ArgumentParser(description=__doc__), Path("config.py"))
    parser.add_argument("--presets", required=True, help="names, with commas between them")
    parser.add_argument(
        "--also",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "SETTINGS"),
        help="one more row: the last with these KEY=VALUE changes",
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--output", type=Path, default=Path("runs/compare"), help="where the runs go")
    parsed = parser.parse_intermixed_args()
    sys.exit(print_results(lambda: table(parsed)))
