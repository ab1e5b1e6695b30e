"""Plain JSON: a list of records, a record a line, or `{id: [captions]}`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from abivirnet._messages import AbivirnetError
from abivirnet.data.captions.documents import JSON_LAYOUTS, Document
from abivirnet.data.captions.rows import (
    CAPTION_NAMES,
    END_NAMES,
    ID_NAMES,
    SPLIT_NAMES,
    START_NAMES,
    Row,
    find_name,
    plain,
    read_span,
)


def matches(document: Document) -> bool:
    return document.text is None


def rows(document: Document) -> Iterator[Row]:
    path, _, value, line = document
    if isinstance(value, list):
        for number, record in enumerate(value, 1):
            yield from record_rows(record, path, f"entry {number}")
    elif is_by_clip(value):
        for clip, captions in value.items():
            yield from caption_rows(clip, captions, path, f"clip {clip}")
    else:
        yield from record_rows(value, path, f"line {line}")


def is_by_clip(value: Any) -> bool:
    """Whether it is an object whose keys are clip ids, and not itself a record."""
    return isinstance(value, dict) and not (find_name(value, ID_NAMES) and find_name(value, CAPTION_NAMES))


def record_rows(record: Any, path: Path, place: str) -> Iterator[Row]:
    keys = record if isinstance(record, dict) else {}
    clip, caption, split = (find_name(keys, names) for names in (ID_NAMES, CAPTION_NAMES, SPLIT_NAMES))
    if clip is None or caption is None or not isinstance(record[clip], (str, int)):
        raise AbivirnetError(f"{path}, {place}: found no clip id and caption. {JSON_LAYOUTS}")
    languages = {caption: record.get(find_name(keys, ("language",)))}
    if plain(caption) == "encap":  # VATEX
        languages = {caption: "English"} | {key: "Chinese" for key in keys if plain(key) == "chcap"}
    start, end = (record.get(find_name(keys, names)) for names in (START_NAMES, END_NAMES))
    span = read_span("" if start is None else str(start), "" if end is None else str(end), f"{path}, {place}")
    for key, language in languages.items():
        for row in caption_rows(str(record[clip]), record[key], path, place):
            row = row._replace(split=str(record.get(split) or ""), span=span, language=str(language or ""))
            yield row._replace(image_id=record[clip]) if plain(clip) == "imageid" else row


def caption_rows(clip: str, captions: Any, path: Path, place: str) -> Iterator[Row]:
    """`captions` is one, or a list."""
    for caption in (captions or [""]) if isinstance(captions, list) else [captions]:
        if caption is not None and not isinstance(caption, str):
            raise AbivirnetError(f"{path}, {place}: a caption is not text. {JSON_LAYOUTS}")
        yield Row(place, clip, caption or "")
