"""The cues of an SRT or WebVTT file. Subtitle libraries read braces and backslashes as styles, and skip broken cues."""

import html
import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from abivirnet._messages import AbivirnetError
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.times import seconds
from abivirnet.video.clip import Span

_TIME = r"(?:\d{1,2}:)?\d\d:\d\d[.,]\d{1,3}"
_TIMING = re.compile(rf"\s*({_TIME})[\s=>\u2013\u2014\u2192-]+({_TIME})(?![\d:])")  # with any slip in the arrow
_BROKEN_TIMING = re.compile(r"\s*+-?(\d.*-->|\d++:\d\d[:.,]\d.*\d:\d\d|\d++:\d\d[\s=-]*+[>\u2192])")
_NOT_A_CUE = re.compile(r"(NOTE|STYLE|REGION|WEBVTT)\b")
_MARKUP = re.compile(
    r"</?(?:b|i|u|s|c|v|font|lang|ruby|rt)(?:[ .][^<>]*)?>|<[\d:.]{9,}>|\{\\[^{}]*\}|\{/?[biu]\}", re.IGNORECASE
)
_ENTITY = re.compile(r"&#?\w+;")
_WORD_JOINER = "\u2060"  # with which `describe` keeps text from being markup

Line = tuple[int, str]


class Cue(NamedTuple):
    line: int
    name: str
    span: Span
    texts: list[str]


def read_cues(document: Document) -> Iterator[Cue]:
    lines = [(number, line.strip()) for number, line in enumerate((document.text or "").split("\n"), 1)]
    timings = []
    for number, line in lines:
        if timing := _TIMING.match(line):
            timings.append((number, (seconds(timing[1]), seconds(timing[2]))))
        elif _BROKEN_TIMING.match(line):
            raise _unreadable(document, number)
    bounds = [0, *(number for number, _ in timings), len(lines) + 1]
    between = [lines[start : end - 1] for start, end in pairwise(bounds)]
    head = [line for line in between[0] if line[1]]
    # Some editors put an empty line after every line, and so between a cue's number and its times.
    is_spaced = bool(head and head[-1][1].isdecimal() and not between[0][-1][1])
    is_numbered = bool(head and head[-1][1].isdecimal())
    names = [_take_name(part, is_numbered, is_spaced, is_head=not place) for place, part in enumerate(between[:-1])]
    if lost := [number for number, line in between[0] if line.isdecimal()]:  # a first cue with no readable times
        raise _unreadable(document, lost[0] + 1)
    for (number, span), name, body in zip(timings, names, between[1:], strict=True):
        yield Cue(number, name, span, _texts(body, document, is_spaced))


def _take_name(above: list[Line], is_numbered: bool, is_spaced: bool, is_head: bool) -> str:
    """Removes the next cue's number or name from the end of the lines above its times."""
    while is_spaced and above and not above[-1][1]:
        above.pop()
    name = above[-1][1] if above else ""
    stands_alone = not above[-2][1] if len(above) > 1 else is_head
    if (is_numbered and name.isdecimal()) or (name and stands_alone and not is_spaced):
        above.pop()
        return name
    return ""


def _texts(body: list[Line], document: Document, is_spaced: bool) -> list[str]:
    texts: list[str] = []
    for is_filled, group in groupby(body, lambda line: bool(line[1])):
        paragraph = list(group)
        number, first = paragraph[0]
        is_apart = number > body[0][0]
        if not is_filled or (is_apart and _NOT_A_CUE.match(first)):
            continue
        if texts and first.isdecimal() and len(paragraph) > 1 and not is_spaced:  # a cue that has lost its times
            raise _unreadable(document, number + 1)
        texts += [_without_markup(line) for _, line in paragraph]
    return texts


def _without_markup(line: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), _MARKUP.sub("", line)).replace(_WORD_JOINER, "")


def _unreadable(document: Document, number: int) -> AbivirnetError:
    return AbivirnetError(
        f"{document.path}, line {number}: cannot read the times. Write 00:01:02,500 --> 00:01:05,000."
    )
