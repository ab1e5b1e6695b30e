"""Whether captions name the right things, whatever their style."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from nltk.stem import PorterStemmer

_FUNCTION_WORDS = """
    a an the some any each other another one two three four five several many few this that these those it its he she
    his her him they them their himself herself itself themselves is are was were be being been am has have had having
    do does did doing and or but while as when then so of in on at to with from into onto by for off out up down over
    under through around along across near next behind about there here who which what how s not very something
"""
_PEOPLE = """
    man men woman women person persons people boy boys girl girls guy guys lady ladies someone somebody kid kids child
    children male female
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
_IGNORED = FUNCTION_WORDS | set(_PEOPLE.split())
_FILLER = re.compile(r"\b(something|talking about|videos?|clips?|is shown|there is)\b", re.IGNORECASE)
_AGREEING_SHARE = 0.2
_stem = cache(PorterStemmer().stem)


def content_words(caption: str) -> set[str]:
    """Its stems, without function words and words for people. English only."""
    return {_stem(word) for word in re.findall(r"[a-z]+", caption.lower()) if word not in _IGNORED}


def precision(caption: str, references: Sequence[str]) -> float:
    """The share of its content words that some reference has. A caption with none gets 0."""
    said = content_words(caption)
    return len(said & set().union(*map(content_words, references))) / max(len(said), 1)


def recall(caption: str, references: Sequence[str]) -> float:
    """Of the words that a fifth or more of the references use, the share that it names. NaN if there are none."""
    counts = Counter(word for reference in references for word in content_words(reference))
    agreed = {word for word, count in counts.items() if count >= _AGREEING_SHARE * len(references)}
    return len(agreed & content_words(caption)) / len(agreed) if agreed else float("nan")


def has_filler(caption: str) -> bool:
    return bool(_FILLER.search(caption))
