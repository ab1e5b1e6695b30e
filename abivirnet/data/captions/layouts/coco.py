"""COCO's JSON: `annotations`, and `images` that give each numeric id its file's name."""

from collections.abc import Iterator

from abivirnet.base.messages import AbivirnetError
from abivirnet.data.captions.documents import Document
from abivirnet.data.captions.layouts.records import record_rows
from abivirnet.data.captions.rows import Row


def matches(document: Document) -> bool:
    return document.has_list("annotations")


def rows(document: Document) -> Iterator[Row]:
    try:
        images = document.value.get("images", [])
        names = {str(image["id"]): str(image.get("file_name") or image["id"]) for image in images}
    except (KeyError, TypeError, AttributeError):
        raise AbivirnetError(f'{document.path}: each of "images" needs an "id".') from None
    for number, annotation in enumerate(document.value["annotations"], 1):
        for row in record_rows(annotation, document, f"annotation {number}"):
            yield row._replace(clip=names.get(row.clip, row.clip))
