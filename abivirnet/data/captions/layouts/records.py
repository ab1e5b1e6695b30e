"""Plain JSON: a list of records, a record a line, or `{id: [captions]}`."""

from collections.abc import Iterator
from typing import Any

from abivirnet.base.messages import AbivirnetError, some_of
from abivirnet.data.captions.columns import CAPTION_NAMES, ID_NAMES, NAME_THEM, find_columns
from abivirnet.data.captions.documents import JSON_LAYOUTS, Document
from abivirnet.data.captions.names import plain
from abivirnet.data.captions.rows import Row

_RECORD_KEYS = frozenset({*ID_NAMES, *CAPTION_NAMES, "videos"})


def matches(document: Document) -> bool:
    return True


def rows(document: Document) -> Iterator[Row]:
    if is_by_clip(document):
        for clip, captions in document.value.items():
            place = f"clip {clip}"
            if isinstance(captions, dict):
                yield from record_rows({"video_id": clip} | captions, document, place)
            else:
                yield from (Row(place, clip, caption) for caption in as_captions(captions, document, place))
    else:
        for place, record in document.records():
            yield from record_rows(record, document, place)


def is_by_clip(document: Document) -> bool:
    """Whether it is an object whose keys are clip ids, and not itself a record."""
    if not isinstance(document.value, dict) or "id" in document.hints.columns or document.spare_keys is not None:
        return False
    if any(map(document.hints.is_clip, document.value)):
        return True
    # A record may lack its id or its caption. Among many clips, though, one may well be called `key`.
    named = [value for key, value in document.value.items() if plain(key) in _RECORD_KEYS]
    is_record = document.path.suffix.lower() == ".jsonl" or len(named) == len(document.value)
    return not (named and (is_record or any(map(_is_one_word, named))))


def _is_one_word(value: Any) -> bool:
    return isinstance(value, (str, int)) and len(str(value).split()) == 1


def record_rows(record: Any, document: Document, place: str) -> Iterator[Row]:
    where = f"{document.path}, {place}"
    record = _with_pair_apart(record) if isinstance(record, dict) else {}
    keys = list(record)
    columns = find_columns(keys, document.hints.columns)
    if columns is None or not isinstance(record[columns.clip], (str, int)):
        advice = NAME_THEM if document.spare_keys is None else "Add what it lacks, or remove it."
        fix = f"Its keys are {some_of(keys, 10)}. {advice}" if keys else JSON_LAYOUTS
        raise AbivirnetError(f"{where}: found no clip id and caption. {fix}")
    if stand_ins := [key for key in (columns.clip, *columns.captions) if key in (document.spare_keys or ())]:
        raise AbivirnetError(
            f"{where} lacks the id or caption that other records have beside {stand_ins[0]!r}. "
            "Add it, or name the keys to read in CAPTION_COLUMNS."
        )
    cells = {key: str(value) for key, value in record.items() if isinstance(value, (str, int, float))}
    languages = dict.fromkeys(columns.captions, "")
    if plain(columns.captions[0]) == "encap":  # VATEX
        languages = {columns.captions[0]: "English"} | {key: "Chinese" for key in keys if plain(key) == "chcap"}
    image_id = record[columns.clip] if plain(columns.clip) == "imageid" else None
    for key, language in languages.items():
        for row in columns.rows(cells, as_captions(record[key], document, place), place, where):
            yield row._replace(language=language or row.language, image_id=image_id)


def _with_pair_apart(record: dict[str, Any]) -> dict[str, Any]:
    """`"segment": [0, 9]` as two keys."""
    for key in record.keys() & {"segment", "timestamp"}:
        if isinstance(record[key], list) and len(record[key]) == 2:
            return record | {f"{key}_start": record[key][0], f"{key}_end": record[key][1]}
    return record


def as_captions(value: Any, document: Document, place: str) -> list[str]:
    """`value` is one, or a list."""
    captions = (value or [""]) if isinstance(value, list) else [value]
    if not all(caption is None or isinstance(caption, str) for caption in captions):
        raise AbivirnetError(f"{document.path}, {place}: a caption is not text. {JSON_LAYOUTS}")
    return [caption or "" for caption in captions]


def as_span(pair: Any, where: str) -> tuple[float, float]:
    try:
        start, end = map(float, pair)
    except (TypeError, ValueError, OverflowError):
        raise AbivirnetError(f"{where}: give one [start, end] in seconds for each sentence.") from None
    return start, end
