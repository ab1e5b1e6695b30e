"""The cues of an SRT or WebVTT file. Subtitle libraries read braces and backslashes as styles, and skip broken cues."""

import html
import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from abivirnet.base.messages import AbivirnetError
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.times import seconds
from abivirnet.video.clip import Span

_TIME = r"(?:\d+:)?\d\d:\d\d[.,]\d{1,3}"
_TIMING = re.compile(rf"\s*({_TIME})[\s=>\u2013\u2014\u2192-]+({_TIME})(?![\d:])")  # with any slip in the arrow
_BROKEN_TIMING = re.compile(r"\s*+-?(\d.*-->|\d++:\d\d[:.,]\d.*\d:\d\d|\d++:\d\d[\s=-]*+[>\u2192])")
_PLAYED_TIMING = re.compile(rf"{_TIME}\s*-->\s*{_TIME}(\s+\w+:\S+)*")  # with any cue settings
_ARROW = re.compile(r"[-=\u2013\u2014]\s*>|\u2192")
_NOT_A_CUE = re.compile(r"(NOTE|WEBVTT)(\s|$)|(STYLE|REGION)$")
_RUBY_TEXT = re.compile(r"<(r[tp])(?:[\s.][^<>]*)?>.*?(?:</\1>|(?=</ruby>)|$)", re.IGNORECASE)
_MARKUP = re.compile(
    r"</?(?:b|i|u|s|c|v|font|lang|ruby|rb|rt)(?:[\s.][^<>]*)?>|<[\d:.]{9,}>|\{\\[^{}]*\}|\{/?[biu]\}", re.IGNORECASE
)
_ENTITY = re.compile(r"&#?\w+;")
_WORD_JOINER = "\u2060"  # with which `describe` keeps text from being markup

Line = tuple[int, str]


class SubtitleBlock(NamedTuple):
    line: int
    name: str
    span: Span
    texts: list[str]


def read_blocks(document: Document) -> Iterator[SubtitleBlock]:
    text = document.text or ""
    is_webvtt = document.path.suffix.lower() == ".vtt" or text.lstrip().startswith("WEBVTT")
    written = _without_notes(text.split("\n")) if is_webvtt else text.split("\n")
    lines = [(number, line.strip()) for number, line in enumerate(written, 1)]
    timings = []
    for number, line in _without_plain_text(lines) if is_webvtt else lines:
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
        yield SubtitleBlock(number, name, span, _texts(body, document, is_spaced))


def _without_notes(lines: list[str]) -> list[str]:
    """Empties the lines of WebVTT's header, comments, styles and regions, up to any cue that a player would show."""
    kept = []
    is_note = False
    for place, line in enumerate(lines):
        if not line.strip():
            is_note = False
        elif _starts_a_block(lines, place):
            is_note = bool(_NOT_A_CUE.match(line.strip()))
        elif is_note and _PLAYED_TIMING.fullmatch(line.strip()):
            is_note = not "".join(lines[place + 1 : place + 2]).strip()
        kept.append("" if is_note else line)
    return kept


def _starts_a_block(lines: list[str], place: int) -> bool:
    """A line of spaces right under a cue's times is part of its text, as YouTube writes it."""
    if not place:
        return True
    above = lines[place - 1]
    return not above or (above.isspace() and not (place > 1 and _TIMING.match(lines[place - 2])))


def _without_plain_text(lines: list[Line]) -> Iterator[Line]:
    """In WebVTT, times with no arrow are only text within a cue, and only a name above one."""
    is_in_cue = False
    for (number, line), (_, below) in pairwise([*lines, (0, "")]):
        if _ARROW.search(line) or not (is_in_cue or _PLAYED_TIMING.fullmatch(below)):
            yield number, line
        is_in_cue = bool(line) and (is_in_cue or bool(_TIMING.match(line)))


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
        if not is_filled:
            continue
        if texts and first.isdecimal() and len(paragraph) > 1 and not is_spaced:  # a cue that has lost its times
            raise _unreadable(document, number + 1)
        texts += [_without_markup(line) for _, line in paragraph]
    return texts


def _without_markup(line: str) -> str:
    bare = _MARKUP.sub("", _RUBY_TEXT.sub("", line))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), bare).replace(_WORD_JOINER, "")
    return " ".join(text.split())


def _unreadable(document: Document, number: int) -> AbivirnetError:
    return AbivirnetError(
        f"{document.path}, line {number}: cannot read the times. Write 00:01:02,500 --> 00:01:05,000."
    )
