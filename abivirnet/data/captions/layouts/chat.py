"""Chat-style JSON, as vision-language models are tuned on: the first answer is the caption."""

from collections.abc import Iterator
from typing import Any

from abivirnet.base.messages import AbivirnetError
from abivirnet.data.captions.columns import USUAL_CAPTION_NAMES
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.layouts.records import record_rows
from abivirnet.data.captions.names import find_name
from abivirnet.data.captions.rows import Row

_TURNS = ("conversations", "conversation", "messages")
_ANSWERERS = ("gpt", "assistant", "model", "bot")


def matches(document: Document) -> bool:
    _, first = next(document.records(), ("", None))
    if not isinstance(first, dict) or "caption" in document.hints.columns:
        return False
    if find_name(first, USUAL_CAPTION_NAMES) and not document.hints.layout:
        return False
    turns = first.get(find_name(first, _TURNS))
    return isinstance(turns, list) and any(isinstance(turn, dict) for turn in turns)


def rows(document: Document) -> Iterator[Row]:
    for place, record in document.records():
        try:
            turns = record[find_name(record, _TURNS)]
            answers = [_text(turn) for turn in turns if str(turn.get("from") or turn["role"]).lower() in _ANSWERERS]
            videos = record.get("videos") or record.get("video") or list(_videos(turns))
        except (KeyError, TypeError, AttributeError):
            raise AbivirnetError(
                f'{document.path}, {place}: each turn needs "from" and "value", or "role" and "content".'
            ) from None
        if isinstance(videos, list) and len(videos) > 1:
            raise AbivirnetError(f"{document.path}, {place}: the answer is about several videos. Keep one.")
        named = {"video": videos[0] if isinstance(videos, list) else videos} if videos else {}
        for row in record_rows(record | named | {"caption": answers[:1]}, document, place):
            yield row
            yield from (row._replace(left_out="answer(s) to later questions") for _ in answers[1:])


def _parts(turn: Any) -> list[Any]:
    content = turn["value"] if "value" in turn else turn["content"]
    return content if isinstance(content, list) else [{"text": content}]


def _text(turn: Any) -> str:
    return " ".join(part.get("text") or "" for part in _parts(turn))


def _videos(turns: list[Any]) -> Iterator[str]:
    for part in (part for turn in turns for part in _parts(turn)):
        if part.get("type") == "video" and (video := part.get("video") or part.get("path")):
            yield video
