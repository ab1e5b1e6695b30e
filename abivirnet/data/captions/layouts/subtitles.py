"""Captions in an SRT or WebVTT file: each cue is a span of the video with the same name."""

from collections.abc import Iterator
from pathlib import Path

from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.languages import is_language
from abivirnet.data.captions.rolling import are_rolling, unrolled
from abivirnet.data.captions.rows import Row
from abivirnet.data.captions.subtitle_blocks import read_blocks
from abivirnet.video.container import VIDEO_EXTENSIONS

_KINDS = frozenset({"descriptions", "sdh", "cc", "forced", "default"})


def matches(document: Document) -> bool:
    return document.is_subtitles


def rows(document: Document) -> Iterator[Row]:
    video, language = video_and_language(document)
    cues = list(read_blocks(document))
    for cue in unrolled(cues) if are_rolling(cues) else cues:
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


def with_namesakes_apart(files: dict[Path, list[Row]], folder: Path) -> dict[Path, list[Row]]:
    """`monday/clip.srt` and `tuesday/clip.srt` are each of the video beside it, so their ids take their folders."""
    places: dict[str, set[Path]] = {}
    for path, found in files.items():
        if found:
            places.setdefault(found[0].clip, set()).add(path.parent)
    renamed = {}
    for path, found in files.items():
        if found and found[0].span and len(places[video := found[0].clip]) > 1 and _is_beside(path, video):
            clip = (path.parent / video).relative_to(folder).as_posix()
            renamed[path] = [row._replace(clip=clip) for row in found]
    return files | renamed


def _is_beside(subtitles: Path, video: str) -> bool:
    extensions = (spelled for extension in VIDEO_EXTENSIONS for spelled in (extension, extension.upper()))
    return any((subtitles.parent / f"{video}{extension}").is_file() for extension in extensions)
