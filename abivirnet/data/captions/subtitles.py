"""Captions in an SRT or WebVTT file: each cue is a clip of the video with the same name."""

import html
import re
from collections.abc import Iterator

import pysubs2

from abivirnet._messages import AbivirnetError
from abivirnet.data.captions.documents import SUBTITLE_EXTENSIONS, Document
from abivirnet.data.captions.rows import Row

_TIME = r"(?:\d{1,2}:)?\d\d:\d\d[.,]\d{2,3}"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}")


def matches(document: Document) -> bool:
    return document.path.suffix.lower() in SUBTITLE_EXTENSIONS


def rows(document: Document) -> Iterator[Row]:
    """Finds each cue's lines itself: the library takes the next cue's name, or a note, for part of a caption."""
    path = document.path
    tag = re.search(r"\.([a-z]{2})(-[A-Za-z]{2,4})?$", path.stem)  # film.en.srt is beside film.mp4
    video, language = (path.stem[: tag.start()], tag[1]) if tag else (path.stem, None)
    lines = (document.text or "").split("\n")
    for number, line in enumerate(lines, 1):
        if "-->" not in line or not re.match(r"\s*\d", line):
            continue
        if not (timing := _TIMING.match(line)):
            raise AbivirnetError(f"{path}, line {number}: cannot read the times. Write 00:01:02,500 --> 00:01:05,000.")
        end = number
        while end < len(lines) and not lines[end].strip():  # some editors space out every line
            end += 1
        first = end
        while end < len(lines) and lines[end].strip() and not _starts_block(lines, end):
            end += 1
        times = timing[0].strip().replace(",", ".")
        cue = pysubs2.SSAFile.from_string("\n".join([times, *lines[first:end]]), "vtt")[0]
        yield Row(
            f"line {number}",
            video,
            html.unescape(cue.plaintext),
            span=(cue.start / 1000, cue.end / 1000),
            language=language,
        )


def _starts_block(lines: list[str], index: int) -> bool:
    following = next((line for line in lines[index + 1 : index + 3] if line.strip()), "")
    if not lines[index - 1].strip() and re.match(r"(NOTE|STYLE|REGION)\b", lines[index]):
        return True
    return bool(_TIMING.match(lines[index]) or (lines[index].strip().isdecimal() and _TIMING.match(following)))
