"""Timed descriptions, and the text formats that hold them."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated

from pydantic import Field

# SRT has no escapes. An invisible word joiner breaks up what a player would take for a tag, an entity or a time line.
_SRT_MARKUP = re.compile(r"(?<=[<{\\])|(?<=&)(?=#?\w+;)|(?<=--)(?=>)|(?<=\d:\d\d:)")
_AFTER_A_SENTENCE = re.compile(r"(?<=\w\w\. )\w")  # and not after "p.m." or "U.S."
_BETWEEN_SENTENCES = re.compile(r"(?<=[^\s.]{2}[.!?])(?<!\b[DM]r\.)(?<!\b(?:Ms|St)\.)(?<!Mrs\.) |(?<=\u3002)\s*")
_TEXT_MARK = "Text: "

# These limits are checked where corrections come in.
Seconds = Annotated[float, Field(ge=0, lt=1e9, allow_inf_nan=False)]
Sentence = Annotated[str, Field(max_length=10_000, pattern=r"\S")]


@dataclass(frozen=True)
class Correction:
    """What a person made of a cue. Its times and text count only while it is `checked`."""

    start: Seconds
    end: Seconds
    text: Sentence
    checked: bool
    deleted: bool
    # When it was saved, after the times of all the versions that its author had seen.
    saved: Annotated[list[Annotated[str, Field(max_length=100)]], Field(min_length=1, max_length=10_000)]


@dataclass(frozen=True)
class Cue:
    """What a video shows from `start` to `end`, in seconds. It is `doubtful` if under `min_confidence`."""

    start: float
    end: float
    text: str
    confidence: float
    thumbnail: str = field(default="", repr=False)  # a data URL
    doubtful: bool | None = None
    embedding: bytes = field(default=b"", repr=False)  # see embeddings.py
    correction: Correction | None = field(default=None, repr=False)
    detailed: str = field(default="", repr=False)  # another wording, for a narrator. It is not stored

    @property
    def is_corrected(self) -> bool:
        """Not if its correction was undone, and is kept only so that it can be brought back."""
        return bool(self.correction and (self.correction.checked or self.correction.deleted))

    @property
    def marked_text(self) -> str:
        return f"{self.text} (?)" if self.doubtful else self.text


Described = Iterable[tuple[str, list[Cue]]]  # videos, each with its cues


def corrected(cues: Iterable[Cue]) -> list[Cue]:
    """In order, with people's times and words in place of the model's, and without the deleted."""
    shown = []
    for cue in cues:
        fix = cue.correction
        if fix and fix.checked:
            doubtful = None if cue.doubtful is None else False
            cue = replace(cue, start=fix.start, end=fix.end, text=fix.text, confidence=1.0, doubtful=doubtful)
        if not (fix and fix.deleted):
            shown.append(cue)
    return sorted(shown, key=lambda cue: (cue.start, cue.end))


def length_of(cues: Iterable[Cue], stated: float | None) -> float:
    """A video's seconds, which its header may lack or understate."""
    return round(max([stated or 0, *(cue.end for cue in cues)]), 3)


def as_sentence(caption: str) -> str:
    text = " ".join(caption.split()).rstrip(",;: ")
    text = re.sub(r"\w", lambda letter: letter[0].upper(), text, count=1)
    text = _AFTER_A_SENTENCE.sub(lambda letter: letter[0].upper(), text)
    if re.search(
        r"[.!?\u2026\u3002\uff01\uff1f\u0964\u061f]['\")]*$|[\u0e00-\u0eff]$", text
    ):  # Thai and Lao have no stop
        return text
    return f"{text}\u3002" if re.search(r"[\u3040-\u30ff\u3400-\u9fff]$", text) else f"{text}."


def sentences_of(text: str) -> list[str]:
    return list(filter(None, _BETWEEN_SENTENCES.split(text)))


def with_text(caption: str, on_screen: str) -> str:
    """A cue's words. The text on screen is part of them, so it is shown, corrected and exported as they are."""
    return f"{caption} {_TEXT_MARK}{on_screen}".lstrip() if on_screen else caption


def caption_and_text(words: str) -> tuple[str, str]:
    caption, _, on_screen = words.partition(_TEXT_MARK)
    return caption.rstrip(), on_screen


def vtt_lines(cues: Iterable[Cue]) -> Iterator[str]:
    yield from ("WEBVTT", "")
    for cue in corrected(cues):
        yield from (_times(cue, "."), html.escape(_one_line(cue.marked_text), quote=False), "")


def srt_lines(cues: Iterable[Cue]) -> Iterator[str]:
    for number, cue in enumerate(corrected(cues), 1):
        yield from (str(number), _times(cue, ","), _SRT_MARKUP.sub("\u2060", _one_line(cue.marked_text)), "")


def json_lines(described: Described) -> Iterator[str]:
    return (
        json.dumps(
            {"video": video, "start": cue.start, "end": cue.end, "caption": cue.text, "confidence": cue.confidence}
            | ({} if cue.doubtful is None else {"doubtful": cue.doubtful})
        )
        for video, cues in described
        for cue in corrected(cues)
    )


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _times(cue: Cue, mark: str) -> str:
    return f"{clock(cue.start, mark)} --> {clock(cue.end, mark)}"


def clock(seconds: float, mark: str = ".") -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{mark}{milliseconds:03}"
