"""How varied a set of captions is."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from abivirnet.base.tokens import tokenize


class Diversity(NamedTuple):
    captions: int
    distinct: int
    copied: int  # are a train caption, word for word
    words_used: int
    words_known: int
    mean_length: float


def diversity(captions: Sequence[str], train_captions: Iterable[str], vocabulary: Iterable[str]) -> Diversity:
    """Letter case and punctuation are ignored."""

    def words(text: str) -> tuple[str, ...]:
        tokens = re.findall(r"\w+", text.lower()) if text.isascii() else tokenize(text, tokenizer="characters")
        return tuple(token for token in tokens if token[0].isalnum())

    written = list(map(words, captions))
    seen = set(map(words, train_captions))
    return Diversity(
        captions=len(written),
        distinct=len(set(written)),
        copied=sum(one in seen for one in written),
        words_used=len(set().union(*written)),
        words_known=len(set().union(*map(words, vocabulary))),
        mean_length=sum(map(len, written)) / len(written),
    )
