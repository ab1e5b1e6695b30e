"""Scores as lines of text."""

from collections.abc import Iterator, Mapping
from typing import Any


def score_lines(scores: Mapping[str, float]) -> Iterator[str]:
    width = max(map(len, scores))
    return (f"{name:<{width}}  {value:7.2f}" for name, value in scores.items())


def accuracy_lines(scores: Mapping[str, Mapping[str, float]]) -> Iterator[str]:
    for name, one in scores.items():
        yield f"{name}: {one['accuracy']:.1f}% of {one['clips']:,} test clips are right; chance is {one['chance']:.1f}%"


def comparison_lines(comparison: Mapping[str, Any]) -> Iterator[str]:
    """The table of `abivirnet compare`: a column for each run."""
    runs = comparison["runs"]

    def cell(score: Mapping[str, float]) -> str:
        text = f"{score['score']:6.2f} ({score['low']:.1f} to {score['high']:.1f})"
        return text + (f"  {score['difference']:+.2f}, p={score['p']:.3f}" if "p" in score else "")

    rows = [["", *(run["run"] for run in runs)]]
    rows += [[name, *(str(run["settings"][name]) for run in runs)] for name in runs[0]["settings"]]
    rows += [[name, *(cell(run["scores"][name]) for run in runs)] for name in runs[0]["scores"]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield from ("    ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    test = "; then the difference from the first run, and its paired p-value" if len(runs) > 1 else ""
    yield f"\n{comparison['clips']:,} {comparison['split']} clips. In brackets, the 95% bootstrap interval{test}."
