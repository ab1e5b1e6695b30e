"""Text that is one caption over several lines, as a language model writes it: telling it, and joining it."""

import re
from collections.abc import Mapping
from itertools import pairwise

_RULE = re.compile(r"[-*_=`~ ]{3,}")
_HEADING = re.compile(r"^#{1,6} +")
_BULLET = re.compile(r"^[-*+\u2022] +")
_ITEM = re.compile(rf"{_BULLET.pattern}|^\d{{1,2}}[.)] ")
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_FULL_STOP = re.compile(r"[.!?\u3002\uff01\uff1f][\"')\u201d]?$")
_SENTENCE_BREAK = re.compile(r"[a-z]{3}[.!?] +[A-Z]|[\u3002\uff01\uff1f]\w")
_UNFINISHED = re.compile(r"([,;:\uff0c\uff1a]| (a|an|the|and|or|of))$")
_RARE = 0.1  # of many people's captions, a few look like anything


def sign_of_prose(texts: Mapping[str, str]) -> str | None:
    """Where one of these files, by name, shows that its lines may not be a caption each."""
    files = {name: [line.strip() for line in text.rstrip().split("\n")] for name, text in texts.items()}
    files = {name: lines for name, lines in files.items() if sum(map(bool, lines)) > 1}
    for name, lines in files.items():
        for number, line in enumerate(lines, 1):
            if _RULE.fullmatch(line) or _BOLD.search(line) or _HEADING.match(line):
                return f"{name}, line {number}, is Markdown"
    signs = [f"{name}, {sign}" for name, lines in files.items() if (sign := _weaker_sign(lines))]
    return signs[0] if len(signs) > _RARE * len(files) else None


def _weaker_sign(lines: list[str]) -> str | None:
    filled = [(number, line) for number, line in enumerate(lines, 1) if line]
    if _is_wrapped([line for _, line in filled]):
        return "seems to have a sentence that runs over a line's end"
    for (number, line), (next_number, _) in pairwise(filled):
        if _UNFINISHED.search(line):
            return f"line {number}, ends in the middle of a sentence"
        if next_number > number + 1 and _FULL_STOP.search(line):
            return f"line {number}, ends a paragraph"
    for mark, what in ((_ITEM, "is an item of a list"), (_SENTENCE_BREAK, "has several sentences")):
        marked = [number for number, line in filled if mark.search(line)]
        if 2 * len(marked) >= len(filled):
            return f"line {marked[0]}, {what}"
    return None


def _is_wrapped(lines: list[str]) -> bool:
    """Whole sentences, in which a line starts in lower case just where the one before has no full stop."""
    if not (lines[0][0].isupper() and _FULL_STOP.search(lines[-1])):
        return False
    runs_on = [not _FULL_STOP.search(line) for line in lines[:-1]]
    return any(runs_on) and runs_on == [line[0].islower() for line in lines[1:]]


def as_one_caption(text: str) -> str:
    """Without Markdown's rules, bullets and marks of headings and bold."""
    lines = (line.strip() for line in text.split("\n"))
    unmarked = (_BULLET.sub("", _HEADING.sub("", line)) for line in lines if not _RULE.fullmatch(line))
    return _BOLD.sub(r"\1", " ".join(unmarked))
