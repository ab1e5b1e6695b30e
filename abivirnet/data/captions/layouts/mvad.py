"""M-VAD's subtitles: each cue names a clip that is already cut, in its first line or in place of its number."""

import re
from collections.abc import Iterator

from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.layouts import subtitles
from abivirnet.data.captions.rows import Row
from abivirnet.data.captions.subtitle_blocks import SubtitleBlock, read_blocks

_CLIP = re.compile(r"\S+_DVS\d+(\.avi)?")


def matches(document: Document) -> bool:
    if not document.is_subtitles:
        return False
    if document.hints.layout:
        return True
    if document.hints.is_clip(subtitles.video_and_language(document)[0]):
        return False
    names = (_name_and_texts(cue)[0] for cue in read_blocks(document) if len(cue.texts) > 1 or _is_named(cue))
    return any(document.hints.is_clip(name) or _CLIP.fullmatch(name) for name in names)


def rows(document: Document) -> Iterator[Row]:
    for cue in read_blocks(document):
        name, texts = _name_and_texts(cue)
        yield Row(f"line {cue.line}", name, " ".join(texts))


def _is_named(cue: SubtitleBlock) -> bool:
    return bool(cue.name) and not cue.name.isdecimal()


def _name_and_texts(cue: SubtitleBlock) -> tuple[str, list[str]]:
    return (cue.name, cue.texts) if _is_named(cue) else ("".join(cue.texts[:1]), cue.texts[1:])
