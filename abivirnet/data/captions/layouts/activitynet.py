"""ActivityNet Captions' JSON: each video's id to its `timestamps` and `sentences`."""

from collections.abc import Iterator

from abivirnet.base.messages import AbivirnetError
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.layouts.records import as_captions, as_span, is_by_clip
from abivirnet.data.captions.rows import Row


def matches(document: Document) -> bool:
    return is_by_clip(document) and any(map(_is_timed, document.value.values()))


def rows(document: Document) -> Iterator[Row]:
    for video, entry in document.value.items():
        place = f"clip {video}"
        if not _is_timed(entry):  # captions of the whole video
            yield from (Row(place, video, caption) for caption in as_captions(entry, document, place))
            continue
        try:
            timed = list(zip(entry["timestamps"], entry["sentences"], strict=True))
        except (KeyError, TypeError, ValueError):
            raise AbivirnetError(
                f'{document.path}, {place}: give one [start, end] in "timestamps" for each sentence.'
            ) from None
        for pair, sentence in timed:
            start, end = as_span(pair, f"{document.path}, {place}")
            for caption in as_captions(sentence, document, place):
                if start > end:  # as two are in the published train file
                    yield Row(f"{place} ({start:g} to {end:g} s)", video, caption, left_out="reversed span(s)")
                else:
                    yield Row(place, video, caption, span=(start, end))


def _is_timed(entry: object) -> bool:
    return isinstance(entry, dict) and "timestamps" in entry
