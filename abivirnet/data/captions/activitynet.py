"""ActivityNet Captions' JSON: each video's id to its `timestamps` and `sentences`."""

from collections.abc import Iterator

from abivirnet._messages import AbivirnetError
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.records import caption_rows, is_by_clip
from abivirnet.data.captions.rows import Row
from abivirnet.video.clip import Span


def matches(document: Document) -> bool:
    return is_by_clip(document.value) and any(map(_is_timed, document.value.values()))


def rows(document: Document) -> Iterator[Row]:
    for video, entry in document.value.items():
        parts: list[tuple[Span | None, object]] = [(None, entry)]  # captions of the whole video
        try:
            if _is_timed(entry):
                timed = zip(entry["timestamps"], entry["sentences"], strict=True)
                parts = [((float(start), float(end)), sentence) for (start, end), sentence in timed]
        except (KeyError, TypeError, ValueError):
            raise AbivirnetError(
                f'{document.path}, clip {video}: give one [start, end] in "timestamps" for each sentence.'
            ) from None
        for span, sentence in parts:
            yield from (
                row._replace(span=span) for row in caption_rows(video, sentence, document.path, f"clip {video}")
            )


def _is_timed(entry: object) -> bool:
    return isinstance(entry, dict) and "timestamps" in entry
