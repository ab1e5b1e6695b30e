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
_LOGO_BAND = 0.2  # of the picture's height, at the top and the bottom
_SUBTITLE_TOP = 0.7
_SHORTEST_CUE = 1.0  # seconds
_BULLET = re.compile(r"^(?:[-*\u2013\u2014]\s|[\u00b7\u2022\u25a0-\u25ff])\s*")


class _Block(NamedTuple):
    """Lines that appeared together."""

    start: float
    end: float
    text: str
    is_card: bool


def worth_saying(
    lines: Sequence[TextLine], speech: Sequence[Speech], seconds: float
) -> tuple[list[TextLine], list[Omission]]:
    """The lines that are neither logos nor subtitles, and those that are."""
    logos = [line for line in lines if _stays(line, lines, seconds)]
    kept: list[TextLine] = []
    omissions = [Omission(line.start, line.end, line.text, "a logo") for line in logos]
    others = (line for line in lines if not any(_is_part_of(logo, line) for logo in logos))
    for together in _groups(others):
        subtitle = _subtitle_among(together, speech)
        kept += [line for line in together if line not in subtitle and not _is_glimpsed_again(line, kept)]
        if subtitle:
            omissions.append(Omission(*_block(subtitle)[:3], SUBTITLE))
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


def _stays(line: TextLine, lines: Sequence[TextLine], seconds: float) -> bool:
    """The heading of a slide may stay long too, but not while most other slides come and go."""
    if _LOGO_BAND < line.box.middle[1] < 1 - _LOGO_BAND:
        return False
    shown = line.end - line.start
    if not line.is_on_card:
        return shown >= _LOGO_SECONDS or (shown >= 0.8 * seconds and _is_in_a_corner(line))
    is_outlasting = shown >= _LOGO_SECONDS and any(line.start < other.end < line.end - STEP for other in lines)
    return is_outlasting and _is_in_a_corner(line)


def _is_in_a_corner(line: TextLine) -> bool:
    return (line.box.right < 0.3 or line.box.left > 0.7) and line.box.bottom - line.box.top < 0.09


def _is_part_of(logo: TextLine, line: TextLine) -> bool:
    """It is not always read alike, since what is behind it changes."""
    return logo is line or (logo.box.holds(line.box) and line.box.holds(logo.box) and _alike(logo.text, line.text))


def _is_glimpsed_again(line: TextLine, earlier: Sequence[TextLine]) -> bool:
    """A sign in the scene is read anew, a little differently, each time that someone moves in front of it."""
    recent = (other for other in earlier[-20:] if line.start - _LOGO_SECONDS < other.end and other.start < line.start)
    return not line.is_on_card and any(_alike(other.text, line.text) for other in recent)


def _alike(one: str, other: str) -> bool:
    return SequenceMatcher(None, one.casefold(), other.casefold()).ratio() >= 0.6


def _subtitle_among(lines: list[TextLine], speech: Sequence[Speech]) -> list[TextLine]:
    higher = [line for line in lines if line.box.middle[1] < _SUBTITLE_TOP]
    low = [line for line in lines if line not in higher]
    if not low:
        return []
    start, end, *_ = _block(low)
    heard = [one for one in speech if one.start < end + 1 and one.end > start - 1]
    if heard and heard[0].words is not None:
        return [line for line in low if _repeats(line.text, " ".join(one.words or "" for one in heard))]
    # The last lines of a slide are low too, but they go when the rest of it does.
    low = [line for line in low if not any(other.is_on_card and other.end == line.end for other in higher)]
    if not low or _is_name(low[0].text):
        return []
    middle = (min(line.box.left for line in low) + max(line.box.right for line in low)) / 2
    spoken = sum(max(min(one.end, end) - max(one.start, start - STEP), 0) for one in heard)
    return low if abs(middle - 0.5) < 0.1 and spoken > 0.2 * (end - start) else []


def _is_name(text: str) -> bool:
    words = text.split()
    return 2 <= len(words) <= 4 and all(word[0].isupper() for word in words) and text[-1].isalpha()


def _repeats(text: str, speech: str) -> bool:
    """By runs of letters, since OCR loses spaces."""
    shown = letters(text)
    runs = SequenceMatcher(None, shown, letters(speech), autojunk=False).get_matching_blocks()
    return sum(run.size for run in runs if run.size >= min(len(shown), 4)) >= 0.7 * len(shown)


def _block(lines: Sequence[TextLine]) -> _Block:
    sentences = [_BULLET.sub("", lines[0].text)]
    for above, line in pairwise(lines):
        if _continues(above, line):
            sentences[-1] += f" {line.text}"
        else:
            sentences.append(_BULLET.sub("", line.text))
    text = " ".join(map(as_sentence, sentences))
    return _Block(
        min(line.start for line in lines), max(line.end for line in lines), text, all(line.is_on_card for line in lines)
    )


def _continues(above: TextLine, line: TextLine) -> bool:
    is_beside = above.box.top < line.box.middle[1] < above.box.bottom
    is_near = line.box.top - above.box.bottom < (line.box.bottom - line.box.top) / 2
    return is_beside or (is_near and line.text[0].islower())


def cues_with_text(cues: Sequence[Cue], lines: Sequence[TextLine]) -> list[Cue]:
    """New text starts a cue. A card has only its text, since models take its words for things that they see."""
    blocks = list(map(_block, _groups(lines)))
    cards = [block for block in blocks if block.is_card]
    bounds = sorted([block.start for block in blocks] + [card.end for card in cards])
    pieces = [piece for cue in cues for piece in _split(cue, bounds)]
    texts: list[list[str]] = [[] for _ in pieces]
    alone = []
    starts = [piece.start for piece in pieces]
    for block in blocks:
        moment = min(block.start + _SHORTEST_CUE, (block.start + block.end) / 2)
        place = bisect_right(starts, moment) - 1
        if place >= 0 and moment <= pieces[place].end:
            texts[place].append(block.text)
        else:  # so small a text that the picture passed for blank
            alone.append(Cue(round(block.start, 3), round(block.end, 3), with_text("", block.text), 1.0))
    for piece, found in zip(pieces, texts, strict=True):
        is_card = any(_covers(card, piece) for card in cards)
        if is_card and found:
            alone.append(replace(piece, text=with_text("", " ".join(found)), confidence=1.0, detailed=""))
        elif not is_card:
            alone.append(replace(piece, text=with_text(piece.text, " ".join(found))))
        elif alone and alone[-1].end == piece.start:
            alone[-1] = replace(alone[-1], end=piece.end)
    return sorted(alone, key=lambda cue: cue.start)


def _covers(card: _Block, cue: Cue) -> bool:
    return min(card.end, cue.end) - max(card.start, cue.start) > 0.5 * (cue.end - cue.start)


def _split(cue: Cue, bounds: Sequence[float]) -> Iterator[Cue]:
    start = cue.start
    for bound in bounds[bisect_left(bounds, cue.start) : bisect_right(bounds, cue.end - _SHORTEST_CUE)]:
        if bound >= start + _SHORTEST_CUE:
            yield replace(cue, start=start, end=round(bound, 3))
            start = round(bound, 3)
    yield replace(cue, start=start)
