"""MSR-VTT's JSON: `videos` with their splits, and `sentences`."""

from collections.abc import Iterator

from abivirnet.base.messages import AbivirnetError
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.layouts.records import record_rows
from abivirnet.data.captions.rows import Row


def matches(document: Document) -> bool:
    return document.has_list("videos") and "sentences" in document.value


def rows(document: Document) -> Iterator[Row]:
    try:
        splits = {str(video["video_id"]): str(video.get("split") or "") for video in document.value["videos"]}
        sentences = list(document.value["sentences"])
    except (KeyError, TypeError, AttributeError):
        raise AbivirnetError(
            f'{document.path}: each of "videos" needs a "video_id", and "sentences" must be a list.'
        ) from None
    for number, sentence in enumerate(sentences, 1):
        for row in record_rows(sentence, document, f"sentence {number}"):
            yield row._replace(split=splits.get(row.clip))
