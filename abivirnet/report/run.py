"""A run's `report.html`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from abivirnet.metrics.clip_counts import RESAMPLES, ClipCounts, interval
from abivirnet.metrics.diversity import Diversity
from abivirnet.metrics.table import METRICS
from abivirnet.report.attention import Explanation
from abivirnet.report.axes import Axis
from abivirnet.report.metric_notes import MetricNote, metric_note
from abivirnet.report.pages import render

History = Sequence[Mapping[str, float]]
Points = list[tuple[float, float]]  # an update, and a value


class Example(NamedTuple):
    explanation: Explanation
    cider: float
    references: Sequence[str]


class _Score(NamedTuple):
    name: str
    about: MetricNote
    value: float
    low: float
    high: float
    axis: Axis


class _Chart(NamedTuple):
    title: str
    meaning: str
    unit: str
    lines: dict[str, Points]
    across: Axis
    up: Axis


def run_report(
    name: str,
    split: str,
    settings: Mapping[str, Any],
    history: History,
    counts: ClipCounts,
    diversity: Diversity,
    examples: Mapping[str, Sequence[Example]],
) -> str:
    metric = settings.get("STOP_METRIC", "CIDEr")
    resampled = counts.bootstrap()
    return render(
        "report.html",
        name=name,
        split={"val": "validation"}.get(split, split),
        settings=settings,
        last=history[-1],
        kept=_kept_update(history, metric),
        metric=metric_note(metric).title,
        charts=_charts(history, metric),
        scores=[_score(score, value, *interval(resampled[score])) for score, value in counts.scores().items()],
        resamples=RESAMPLES,
        diversity=diversity,
        examples=examples,
    )


def _kept_update(history: History, metric: str) -> float:
    recorded = [row for row in history if row.get("kept")]
    return max(recorded or history, key=METRICS[metric].rank)["update"]


def _score(name: str, value: float, low: float, high: float) -> _Score:
    about = metric_note(name)
    whole_range = [0, 100] if about.most == 100 else [0]
    return _Score(name, about, value, low, high, Axis([*whole_range, value, low, high], about.most))


def _charts(history: History, stop_metric: str) -> list[_Chart]:
    across = Axis([0, history[-1]["update"]], least_step=1)

    def points(column: str) -> Points:
        return [(row["update"], row[column]) for row in history if math.isfinite(row.get(column, math.nan))]

    def losses(column: str) -> Points:
        return [(update, math.log(perplexity)) for update, perplexity in points(column)]

    def chart(about: MetricNote, unit: str, **lines: Points) -> _Chart:
        up = Axis([value for line in lines.values() for _, value in line], about.most)
        return _Chart(about.title, about.meaning, unit, {name: one for name, one in lines.items() if one}, across, up)

    overfitting = "If validation rises while training falls, the model is overfitting."
    training = losses("train_perplexity")
    if len(training) == len(history):
        meaning = f"Both are measured alike, on a sample of the train clips and on validation. {overfitting}"
    else:
        training = points("loss")
        meaning = f"Training's includes any dropout, smoothing and penalties. {overfitting}"
    objective = MetricNote("Objective", "What training minimises, with dropout, smoothing and penalties.", math.inf)
    metrics = [name for name in dict.fromkeys([stop_metric, "CIDEr", "Bleu_4"]) if name != "perplexity"]
    charts = [
        chart(MetricNote("Loss", meaning, math.inf), "nats a word", training=training, validation=losses("perplexity")),
        *(chart(about := metric_note(name), about.title, validation=points(name)) for name in metrics),
        chart(objective, "mean over the updates", training=points("loss")),
    ]
    return [one for one in charts if one.lines]
