"""Timed descriptions, and the text formats that hold them."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

# SRT has no escapes. An invisible word joiner breaks up what a player would take for a tag, an entity or a time line.
_SRT_MARKUP = re.compile(r"(?<=[<{\\])|(?<=&)(?=#?\w+;)|(?<=--)(?=>)|(?<=\d:\d\d:)")
_AFTER_A_SENTENCE = re.compile(r"(?<=\w\w\. )\w")  # and not after "p.m." or "U.S."


@dataclass(frozen=True)
class Cue:
    """What a video shows from `start` to `end`, in seconds. It is `doubtful` if under `min_confidence`."""

    start: float
    end: float
    text: str
    confidence: float
    thumbnail: str = field(default="", repr=False)  # a data URL
    doubtful: bool | None = None
    keywords: tuple[str, ...] = field(default=(), repr=False)  # words that match its frames, best first

    @property
    def marked_text(self) -> str:
        return f"{self.text} (?)" if self.doubtful else self.text


Described = Iterable[tuple[str, list[Cue]]]  # videos, each with its cues


def as_sentence(caption: str) -> str:
    text = " ".join(caption.split()).rstrip(",;: ")
    text = re.sub(r"\w", lambda letter: letter[0].upper(), text, count=1)
    text = _AFTER_A_SENTENCE.sub(lambda letter: letter[0].upper(), text)
    if re.search(
        r"[.!?\u2026\u3002\uff01\uff1f\u0964\u061f]['\")]*$|[\u0e00-\u0eff]$", text
    ):  # Thai and Lao have no stop
        return text
    return f"{text}\u3002" if re.search(r"[\u3040-\u30ff\u3400-\u9fff]$", text) else f"{text}."


def vtt_lines(cues: Iterable[Cue]) -> Iterator[str]:
    yield from ("WEBVTT", "")
    for cue in cues:
        yield from (_times(cue, "."), html.escape(_one_line(cue.marked_text), quote=False), "")


def srt_lines(cues: Iterable[Cue]) -> Iterator[str]:
    for number, cue in enumerate(cues, 1):
        yield from (str(number), _times(cue, ","), _SRT_MARKUP.sub("\u2060", _one_line(cue.marked_text)), "")


def json_lines(described: Described) -> Iterator[str]:
    return (
        json.dumps(
            {"video": video, "start": cue.start, "end": cue.end, "caption": cue.text, "confidence": cue.confidence}
            | ({} if cue.doubtful is None else {"doubtful": cue.doubtful})
        )
        for video, cues in described
        for cue in cues
    )


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _times(cue: Cue, mark: str) -> str:
    def clock(seconds: float) -> str:
        whole, milliseconds = divmod(round(seconds * 1000), 1000)
        return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{mark}{milliseconds:03}"

    return f"{clock(cue.start)} --> {clock(cue.end)}"
