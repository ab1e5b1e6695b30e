"""Captions in an SRT or WebVTT file: each cue is a span of the video with the same name."""

from collections.abc import Iterator
from pathlib import Path

from abivirnet.data.captions.cues import read_cues
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.languages import is_language
from abivirnet.data.captions.rows import Row
from abivirnet.video.container import VIDEO_EXTENSIONS

_KINDS = frozenset({"descriptions", "sdh", "cc", "forced", "default"})


def matches(document: Document) -> bool:
    return document.is_subtitles


def rows(document: Document) -> Iterator[Row]:
    video, language = video_and_language(document)
    for cue in read_cues(document):
        yield Row(f"line {cue.line}", video, " ".join(cue.texts), span=cue.span, language=language)


def video_and_language(document: Document) -> tuple[str, str | None]:
    """`film.en.sdh.srt` is beside `film.mp4`, but `dr.no.srt` may be beside `dr.no.mp4`."""
    video = document.path.stem
    language = None
    while not (document.hints.is_clip(video) or _is_beside(document.path, video)):
        shorter, _, tag = video.rpartition(".")
        if shorter and not language and is_language(tag):
            language = tag
        elif not (shorter and tag.lower() in _KINDS):
            break
        video = shorter
    return video, language


def _is_beside(subtitles: Path, video: str) -> bool:
    return any((subtitles.parent / f"{video}{extension}").is_file() for extension in VIDEO_EXTENSIONS)
