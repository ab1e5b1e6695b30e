"""Which of a video's text is worth saying, and the cues that it belongs to."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from abivirnet.narration.ocr import STEP, TextLine, letters
from abivirnet.narration.script import Omission
from abivirnet.narration.speech import Speech
from abivirnet.report.cues import Cue, as_sentence, with_text

SUBTITLE = "a subtitle"

_LOGO_SECONDS = 12
_CORNER = 0.22  # of the picture's width and height, as are the next two
_TALLEST_LOGO = 0.09
_SUBTITLE_TOP = 0.7
_SHORTEST_CUE = 1.0  # seconds
_IN_NO_NAME = frozenset(
    [
        "i",
        "you",
        "we",
        "he",
        "she",
        "it",
        "they",
        "me",
        "us",
        "him",
        "them",
        "is",
        "are",
        "am",
        "was",
        "not",
        "no",
        "what",
        "where",
        "why",
        "how",
    ]
)
_BULLET = re.compile(r"^(?:[-*\u2013\u2014]\s|[\u00b7\u2022\u25a0-\u25ff])\s*")


class _Block(NamedTuple):
    """Lines that appeared together."""

    start: float
    end: float
    text: str
    card_end: float  # its start, if it is not on one


def worth_saying(
    lines: Sequence[TextLine], speech: Sequence[Speech], cues: Sequence[Cue]
) -> tuple[list[TextLine], list[Omission]]:
    """The lines that are no logo, subtitle or repetition, and those that are."""
    logos = [line for line in lines if _is_logo(line, cues)]
    kept: list[TextLine] = []
    omissions = []
    for together in _groups(lines):
        others = [line for line in together if not any(_is_the_same(logo, line) for logo in logos)]
        subtitle = _subtitle_among(others, speech)
        if subtitle:
            omissions.append(Omission(*_block(subtitle)[:3], SUBTITLE))
        for line in together:
            if line not in others:
                omissions.append(Omission(line.start, line.end, line.text, "a logo"))
            elif line not in subtitle and _is_glimpsed_again(line, kept):
                omissions.append(Omission(line.start, line.end, line.text, "it has just been read"))
            elif line not in subtitle:
                kept.append(line)
    return kept, omissions


def _groups(lines: Iterable[TextLine]) -> Iterator[list[TextLine]]:
    """Of lines that came at once, or a look apart and went at once. Each is in the order of reading."""
    group: list[TextLine] = []
    for line in sorted(lines, key=lambda line: line.start):
        delay = line.start - group[0].start if group else 0
        if delay > 1.5 * STEP or (delay and line.end != group[0].end):
            yield group
            group = []
            delay = 0
        below = (place for place, other in enumerate(group) if delay and other.box.top > line.box.middle[1])
        group.insert(next(below, len(group)), line)
    if group:
        yield group


def _is_logo(line: TextLine, cues: Sequence[Cue]) -> bool:
    """A slide's heading may also be in a corner for long, but it goes when its scene does."""
    across, down = line.box.middle
    if max(min(across, 1 - across), min(down, 1 - down)) > _CORNER or line.box.bottom - line.box.top > _TALLEST_LOGO:
        return False
    shown = line.end - line.start
    if cues and shown >= 0.8 * cues[-1].end and not line.is_on_card:
        return True
    return shown >= _LOGO_SECONDS and any(line.start + 1 < cue.start < line.end - 1 for cue in cues)


def _is_glimpsed_again(line: TextLine, earlier: Sequence[TextLine]) -> bool:
    """A sign in the scene is read anew each time that someone moves in front of it."""
    recent = (other for other in earlier[-20:] if line.start - _LOGO_SECONDS < other.end)
    return not line.is_on_card and any(_is_the_same(other, line) for other in recent)


def _is_the_same(one: TextLine, other: TextLine) -> bool:
    """It is not always read alike, since what is around it changes."""
    if not one.box.holds(other.box) or re.findall(r"\d", one.text) != re.findall(r"\d", other.text):
        return False
    return SequenceMatcher(None, letters(one.text), letters(other.text)).ratio() >= 0.85


def _subtitle_among(lines: list[TextLine], speech: Sequence[Speech]) -> list[TextLine]:
    higher = [line for line in lines if line.box.middle[1] < _SUBTITLE_TOP]
    # The last lines of a slide or a title are low too, but they go when the rest of it does.
    low = [line for line in lines if not any(other.end == line.end for other in higher)]
    if not low:
        return []
    start, end, *_ = _block(low)
    heard = [one for one in speech if one.start < end + 1 and one.end > start - 1]
    if heard and heard[0].words is not None:
        return [line for line in low if _repeats(line.text, " ".join(one.words or "" for one in heard))]
    if _is_name(low[0].text):
        return []
    middle = (min(line.box.left for line in low) + max(line.box.right for line in low)) / 2
    spoken = sum(max(min(one.end, end) - max(one.start, start - STEP), 0) for one in heard)
    return low if abs(middle - 0.5) < 0.1 and spoken > 0.2 * (end - start) else []


def _is_name(text: str) -> bool:
    words = text.split()
    is_capitalised = all(word[0].isupper() and word.lower() not in _IN_NO_NAME for word in words)
    return 2 <= len(words) <= 4 and is_capitalised and text[-1].isalpha()


def _repeats(text: str, speech: str) -> bool:
    """By runs of letters, since OCR loses spaces."""
    shown = letters(text)
    runs = SequenceMatcher(None, shown, letters(speech), autojunk=False).get_matching_blocks()
    return sum(run.size for run in runs if run.size >= min(len(shown), 4)) >= 0.7 * len(shown)


def _block(lines: Sequence[TextLine]) -> _Block:
    lines = _column_by_column(lines)
    sentences = [_BULLET.sub("", lines[0].text)]
    for above, line in pairwise(lines):
        if _continues(above, line):
            sentences[-1] += f" {line.text}"
        else:
            sentences.append(_BULLET.sub("", line.text))
    text = " ".join(map(as_sentence, sentences))
    start = min(line.start for line in lines)
    end = max(line.end for line in lines)
    card_end = min(min(line.card_end, end) if line.is_on_card else start for line in lines)
    is_caption = all(line.box.middle[1] > _SUBTITLE_TOP for line in lines)  # under a picture that happens to be plain
    return _Block(start, end, text, start if is_caption else card_end)


def _column_by_column(lines: Sequence[TextLine]) -> list[TextLine]:
    """From row by row. A table stays so, and is told by its cells of one word."""
    beside = [line for before, line in pairwise(lines) if _is_beside(before, line)]
    if len(beside) < 2 or 2 * sum(" " in line.text or bool(_BULLET.match(line.text)) for line in beside) <= len(beside):
        return list(lines)
    gutter = min(line.box.left for line in beside)
    right = [line for line in lines[lines.index(beside[0]) :] if line.box.left >= gutter]
    return [*(line for line in lines if line not in right), *_column_by_column(right)]


def _is_beside(before: TextLine, line: TextLine) -> bool:
    return before.box.top < line.box.middle[1] < before.box.bottom


def _continues(above: TextLine, line: TextLine) -> bool:
    is_near = above.box.top < line.box.top and line.box.top - above.box.bottom < (line.box.bottom - line.box.top) / 2
    return _is_beside(above, line) or (is_near and line.text[0].islower())


def cues_with_text(cues: Sequence[Cue], lines: Sequence[TextLine]) -> list[Cue]:
    """New text starts a cue. A card has only its text, since models take its words for things that they see."""
    blocks = list(map(_block, _groups(lines)))
    cards = [block for block in blocks if block.card_end > block.start]
    bounds = sorted([block.start for block in blocks] + [card.card_end for card in cards])
    pieces = [piece for cue in cues for piece in _split(cue, bounds)]
    texts: list[list[str]] = [[] for _ in pieces]
    described = []
    starts = [piece.start for piece in pieces]
    for block in blocks:
        moment = min(block.start + _SHORTEST_CUE, (block.start + block.end) / 2)
        place = bisect_right(starts, moment) - 1
        if place >= 0 and moment <= pieces[place].end:
            texts[place].append(block.text)
        else:  # so small a text that the picture passed for blank
            described.append(Cue(round(block.start, 3), round(block.end, 3), with_text("", block.text), 1.0))
    for piece, found in zip(pieces, texts, strict=True):
        is_card = not piece.is_corrected and any(_covers(card, piece) for card in cards)
        if is_card and found:
            described.append(replace(piece, text=with_text("", " ".join(found)), confidence=1.0, detailed=""))
        elif not is_card:
            described.append(replace(piece, text=with_text(piece.text, " ".join(found))))
        elif described and described[-1].end == piece.start:
            described[-1] = replace(described[-1], end=piece.end)
    return sorted(described, key=lambda cue: cue.start)


def _covers(card: _Block, cue: Cue) -> bool:
    return min(card.card_end, cue.end) - max(card.start, cue.start) > 0.5 * (cue.end - cue.start)


def _split(cue: Cue, bounds: Sequence[float]) -> Iterator[Cue]:
    start = cue.start
    for bound in bounds[bisect_left(bounds, cue.start) : bisect_right(bounds, cue.end - _SHORTEST_CUE)]:
        if bound >= start + _SHORTEST_CUE:
            yield replace(cue, start=start, end=round(bound, 3))
            start = round(bound, 3)
    yield replace(cue, start=start)
