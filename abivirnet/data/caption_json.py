"""Captions in JSON: `{id: [captions]}`, a list or lines of records, and MSR-VTT's, COCO's and ActivityNet's layouts."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from abivirnet._errors import AbivirnetError
from abivirnet.data.caption_row import (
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

_LAYOUTS = 'Use {"id": ["caption", ...]}, records with "video" and "caption", or MSR-VTT\'s layout.'


def looks_like_json(text: str) -> bool:
    return re.match(r'\s*(\{|\[\s*[{\["\]])', text) is not None


def json_rows(text: str, path: Path) -> Iterator[Row]:
    for line, document in _documents(text, path):
        if isinstance(document, list):
            for number, record in enumerate(document, 1):
                yield from _record_rows(record, path, f"entry {number}")
        elif isinstance(document, dict) and isinstance(document.get("videos"), list) and "sentences" in document:
            yield from _msrvtt_rows(document, path)
        elif isinstance(document, dict) and isinstance(document.get("annotations"), list):
            yield from _coco_rows(document, path)
        elif not isinstance(document, dict) or (find_name(document, ID_NAMES) and find_name(document, CAPTION_NAMES)):
            yield from _record_rows(document, path, f"line {line}")
        else:
            for clip, captions in document.items():
                if isinstance(captions, dict) and "timestamps" in captions:
                    yield from _timed_rows(clip, captions, path)
                else:
                    yield from _rows(clip, captions, None, path, f"clip {clip}")


def _documents(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text with its line number: one, or one a line."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for key, value in pairs:
            if key in merged:
                raise AbivirnetError(f"{path} has the key {key!r} twice in one object. Merge the two.")
            merged[key] = value
        return merged

    decoder, content = json.JSONDecoder(object_pairs_hook=without_repeats), re.compile(r"\S")
    counted, end, line = 0, 0, 1
    while start := content.search(text, end):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            document, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise AbivirnetError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Correct it.") from None
        except (RecursionError, ValueError):
            raise AbivirnetError(f"{path}, line {line}: too deeply nested or too long a number. {_LAYOUTS}") from None
        yield line, document


def _msrvtt_rows(document: dict[str, Any], path: Path) -> Iterator[Row]:
    try:
        splits = {str(video["video_id"]): video.get("split") for video in document["videos"]}
        sentences = list(document["sentences"])
    except (KeyError, TypeError, AttributeError):
        raise AbivirnetError(f'{path}: each of "videos" needs a "video_id", and "sentences" must be a list.') from None
    for number, sentence in enumerate(sentences, 1):
        for row in _record_rows(sentence, path, f"sentence {number}"):
            yield row._replace(split=str(splits[row.clip]) if splits.get(row.clip) else None)


def _coco_rows(document: dict[str, Any], path: Path) -> Iterator[Row]:
    try:
        names = {str(image["id"]): str(image.get("file_name") or image["id"]) for image in document.get("images", [])}
    except (KeyError, TypeError, AttributeError):
        raise AbivirnetError(f'{path}: each of "images" needs an "id".') from None
    for number, annotation in enumerate(document["annotations"], 1):
        for row in _record_rows(annotation, path, f"annotation {number}"):
            yield row._replace(clip=names.get(row.clip, row.clip))


def _timed_rows(video: str, entry: dict[str, Any], path: Path) -> Iterator[Row]:
    try:
        timed = zip(entry["timestamps"], entry["sentences"], strict=True)
        parts = [((float(start), float(end)), sentence) for (start, end), sentence in timed]
    except (KeyError, TypeError, ValueError):
        raise AbivirnetError(
            f'{path}, clip {video}: give one [start, end] in "timestamps" for each sentence.'
        ) from None
    for span, sentence in parts:
        yield from (row._replace(span=span) for row in _rows(video, sentence, None, path, f"clip {video}"))


def _record_rows(record: Any, path: Path, place: str) -> Iterator[Row]:
    keys = record if isinstance(record, dict) else {}
    clip, caption, split = (find_name(keys, names) for names in (ID_NAMES, CAPTION_NAMES, SPLIT_NAMES))
    if clip is None or caption is None or not isinstance(record[clip], (str, int)):
        raise AbivirnetError(f"{path}, {place}: found no clip id and caption. {_LAYOUTS}")
    languages = {caption: record.get(find_name(keys, ("language",)))}
    if plain(caption) == "encap":  # VATEX
        languages = {caption: "English"} | {key: "Chinese" for key in keys if plain(key) == "chcap"}
    start, end = (record.get(find_name(keys, names)) for names in (START_NAMES, END_NAMES))
    span = read_span("" if start is None else str(start), "" if end is None else str(end), f"{path}, {place}")
    for key, language in languages.items():
        for row in _rows(str(record[clip]), record[key], record.get(split), path, place):
            yield row._replace(span=span, language=str(language) if language else None)


def _rows(clip: str, captions: Any, split: Any, path: Path, place: str) -> Iterator[Row]:
    for caption in (captions or [""]) if isinstance(captions, list) else [captions]:
        if caption is not None and not isinstance(caption, str):
            raise AbivirnetError(f"{path}, {place}: a caption is not text. {_LAYOUTS}")
        yield Row(place, clip, caption or "", str(split) if split else None)
