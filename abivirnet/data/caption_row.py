"""What every caption reader yields, and the column names that they all know."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from abivirnet.video.clip import Span

# Most telling first, in lower case with only letters.
ID_NAMES = (
    "videoid",
    "clipid",
    "video",
    "clip",
    "filename",
    "videofilename",
    "videoname",
    "file",
    "path",
    "imageid",
    "id",
)
CAPTION_NAMES = ("caption", "captions", "description", "sentence", "sentences", "text", "encap")
SPLIT_NAMES = ("split",)


class Row(NamedTuple):
    place: str  # such as "line 3", for messages
    clip: str
    caption: str
    split: str | None = None
    span: Span | None = None  # where the caption is of a part of the video `clip`
    language: str | None = None


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def find_name(given: Iterable[str], known: tuple[str, ...]) -> str | None:
    """The one of `given` that best matches `known`, whatever its letter case and punctuation."""
    spellings = {plain(name): name for name in given}
    return next((spellings[name] for name in known if name in spellings), None)
