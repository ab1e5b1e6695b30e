"""What the literature calls each metric, and what it means."""

import math
from typing import NamedTuple

from abivirnet.metrics.table import METRICS


class MetricNote(NamedTuple):
    title: str
    meaning: str
    most: float = 100


def _bleu(longest: int) -> MetricNote:
    phrases = "words" if longest == 1 else f"phrases of up to {longest} words"
    return MetricNote(f"BLEU-{longest}", f"How many of the captions' {phrases} are in a reference.")


_NOTES = {
    **{f"Bleu_{longest}": _bleu(longest) for longest in range(1, 5)},
    "METEOR": MetricNote("METEOR", "Words shared with the nearest reference, counting stems and synonyms."),
    "ROUGE_L": MetricNote("ROUGE-L", "The longest series of words that a reference has in the same order."),
    "CIDEr": MetricNote("CIDEr", "Agreement with all the references, rare phrases counting most. Up to 1,000.", 1000),
    "multi_BLEU": MetricNote("BLEU (Moses)", "BLEU-4 as the Moses script multi-bleu works it out."),
    "perplexity": MetricNote(
        "Perplexity", "Among how many words the model hesitates as it reads a reference. Lower is better.", math.inf
    ),
    "right_object_and_motion": MetricNote("Right object and motion", "The percentage of captions that name both."),
}


def metric_note(name: str) -> MetricNote:
    """A user's metric is explained by the first line of its docstring."""
    if name in _NOTES:
        return _NOTES[name]
    docstring = METRICS[name].__doc__ or "A metric of your own."
    return MetricNote(name, docstring.strip().splitlines()[0], math.inf)
