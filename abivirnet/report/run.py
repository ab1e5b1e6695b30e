"""A run's `report.html`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from abivirnet.metrics.clip_counts import RESAMPLES, ClipCounts, interval
from abivirnet.metrics.diversity import Diversity
from abivirnet.metrics.table import METRICS
from abivirnet.report.attention import Explanation
from abivirnet.report.pages import render

_CURVES = {
    "loss": "Training loss",
    "perplexity": "Validation perplexity",
    "Bleu_4": "Validation BLEU-4",
    "CIDEr": "Validation CIDEr",
}


class Example(NamedTuple):
    explanation: Explanation
    cider: float
    references: Sequence[str]


def run_report(
    name: str,
    split: str,
    settings: Mapping[str, Any],
    history: Sequence[Mapping[str, float]],
    counts: ClipCounts,
    diversity: Diversity,
    examples: Mapping[str, Sequence[Example]],
) -> str:
    metric = settings.get("STOP_METRIC", "CIDEr")
    resampled = counts.bootstrap()
    kept = max(history, key=METRICS[metric].rank)["update"]
    curves = _CURVES | {metric: _CURVES.get(metric, f"Validation {metric}")}
    return render(
        "report.html",
        name=name,
        split={"val": "validation"}.get(split, split),
        settings=settings,
        last=history[-1],
        kept=kept,
        metric=metric,
        charts=[_chart(title, history, column, kept) for column, title in curves.items()],
        scores=[(score, value, *interval(resampled[score])) for score, value in counts.scores().items()],
        resamples=RESAMPLES,
        diversity=diversity,
        examples=examples,
    )


def _chart(title: str, history: Sequence[Mapping[str, float]], column: str, kept: float) -> dict[str, Any]:
    """Points and ticks, each placed from 0 to 1 along its axis."""
    points = [(row["update"], row[column]) for row in history if math.isfinite(row[column])]
    across = _ticks(0, history[-1]["update"])
    up = _ticks(min((y for _, y in points), default=0), max((y for _, y in points), default=0))

    def place(value: float, ticks: list[float]) -> float:
        return (value - ticks[0]) / (ticks[-1] - ticks[0])

    return {
        "title": title,
        "points": [(place(x, across), place(y, up), x, y, x == kept) for x, y in points],
        "across": [(place(tick, across), f"{tick:,g}") for tick in across],
        "up": [(place(tick, up), f"{tick:,g}") for tick in up],
    }


def _ticks(low: float, high: float) -> list[float]:
    """A few round numbers that cover the range."""
    rough = (high - low) / 4 if high - low > 1e-4 * abs(high) else max(abs(high), 1) / 10
    power = 10 ** math.floor(math.log10(rough))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough)
    first = math.floor(low / step)
    return [number * step for number in range(first, max(math.ceil(high / step), first + 1) + 1)]
