"""Trains presets over several seeds, and prints a Markdown table of their test scores' mean and standard deviation.

Finished runs are used again, so the same command goes on where it stopped.
"""

import argparse
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

import abivirnet
from abivirnet.cli.arguments import add_settings
from abivirnet.cli.console import print_results
from abivirnet.settings.config_files import parse_overrides

COLUMNS = ("Bleu_4", "METEOR", "CIDEr", "perplexity")


def table(arguments: argparse.Namespace) -> Iterator[str]:
    overrides = parse_overrides(arguments.settings + arguments.changes)
    runs = {
        preset: [
            abivirnet.load_settings(
                arguments.config,
                **overrides | {"PRESET": preset, "SEED": seed, "STORE_PATH": arguments.output / f"{preset}-{seed}"},
            )
            for seed in range(arguments.seeds)
        ]
        for preset in arguments.presets.split(",")
    }
    scores = {preset: [abivirnet.run(settings) for settings in seeds] for preset, seeds in runs.items()}
    yield f"| Preset | {' | '.join(COLUMNS)} |"
    yield "|---" * (len(COLUMNS) + 1) + "|"
    for preset, seeds in scores.items():
        yield f"| {preset} | {' | '.join(cell([one[name] for one in seeds if name in one]) for name in COLUMNS)} |"


def cell(values: list[float]) -> str:
    if len(values) < 2:
        return "".join(f"{value:.1f}" for value in values)
    return f"{statistics.mean(values):.1f} ± {statistics.stdev(values):.1f}"


if __name__ == "__main__":
    parser = add_settings(argparse.ArgumentParser(description=__doc__), Path("config.py"))
    parser.add_argument("--presets", required=True, help="names, with commas between them")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--output", type=Path, default=Path("runs/compare"), help="where the runs go")
    parsed = parser.parse_intermixed_args()
    sys.exit(print_results(lambda: table(parsed)))
