"""A script's lines, and the WebVTT file that holds them."""

import html
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from abivirnet.base.files import read_text
from abivirnet.base.messages import AbivirnetError
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.rows import Hints
from abivirnet.data.captions.subtitle_blocks import read_blocks
from abivirnet.report.cues import clock
from abivirnet.video.clip import Span

LONGEST_LINE = 10_000  # characters


class Line(NamedTuple):
    """What is said from `start` to `end`, in seconds of the video as it was given."""

    start: float
    end: float
    text: str


class Omission(NamedTuple):
    """A scene's sentence or its text that is not said, and why."""

    start: float
    end: float
    text: str
    reason: str

    def __str__(self) -> str:
        return f"{clock(self.start)} to {clock(self.end)} is left out ({self.reason}): {self.text}"


class Script(NamedTuple):
    """The `lines` that are said, each with `start`, `end` and `text`, and the `omissions`, which add a `reason`."""

    lines: list[Line]
    omissions: list[Omission]


class TimedText(NamedTuple):
    span: Span
    text: str
    line: int  # in the file


def read_timed_texts(path: Path) -> list[TimedText]:
    """The cues of an SRT or WebVTT file, by their times."""
    timed = []
    for block in read_blocks(Document(path, Hints(), read_text(path))):
        if block.span[1] < block.span[0]:
            raise AbivirnetError(f"{path}, line {block.line}: the cue ends before it starts. Correct its times.")
        timed.append(TimedText(block.span, " ".join(block.texts).strip(), block.line))
    return sorted(timed)


def read_script(path: Path) -> list[TimedText]:
    timed = [one for one in read_timed_texts(path) if one.text]
    if not timed:
        raise AbivirnetError(f"{path} has no lines to say. Give --script a WebVTT or SRT file that has some.")
    for one in timed:
        if len(one.text) > LONGEST_LINE:
            raise AbivirnetError(f"{path}, line {one.line}: over the limit of {LONGEST_LINE:,} characters. Split it.")
    return timed


def vtt_text(script: Script) -> str:
    """What is left out is there as notes, for an editor to use."""
    return "\n\n".join(["WEBVTT", *_blocks([*script.lines, *script.omissions])]) + "\n"


def _blocks(entries: Sequence[Line | Omission]) -> Iterator[str]:
    for entry in sorted(entries, key=lambda one: one.start):
        if isinstance(entry, Line):
            yield f"{clock(entry.start)} --> {clock(entry.end)}\n{_as_text(entry.text)}"
        else:
            yield f"NOTE {_as_text(str(entry))}"


def _as_text(text: str) -> str:
    return html.escape(" ".join(text.split()), quote=False)
