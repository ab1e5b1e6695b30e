"""Every metric by name, in the order of the results."""

from collections.abc import Iterable

from abivirnet.metrics import bleu, cider, demo_facts, meteor, perplexity, rouge
from abivirnet.metrics.base import Metric

METRICS: dict[str, type[Metric]] = {
    metric.name: metric
    for metric in (
        bleu.Bleu1,
        bleu.Bleu2,
        bleu.Bleu3,
        bleu.Bleu4,
        meteor.Meteor,
        rouge.RougeL,
        cider.Cider,
        bleu.MultiBleu,
        perplexity.Perplexity,
        demo_facts.DemoFacts,
    )
}


def needs_java(names: Iterable[str]) -> bool:
    return any(METRICS[name].needs_java for name in names)
