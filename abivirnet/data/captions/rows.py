"""What every caption reader yields, and the column names that they all know."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from abivirnet._messages import AbivirnetError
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
    "videopath",
    "videofile",
    "filepath",
    "file",
    "path",
    "imageid",
    "id",
)
CAPTION_NAMES = ("caption", "captions", "description", "sentence", "sentences", "text", "encap")
SPLIT_NAMES = ("split",)
START_NAMES, END_NAMES = (
    tuple(edge + unit for unit in ("", "time", "s", "sec", "seconds")) for edge in ("start", "end")
)


class Row(NamedTuple):
    place: str  # such as "line 3", for messages
    clip: str
    caption: str
    split: str | None = None
    span: Span | None = None  # where the caption is of a part of the video `clip`
    language: str | None = None
    image_id: int | str | None = None  # COCO's id of the clip


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def find_name(given: Iterable[str], known: tuple[str, ...]) -> str | None:
    """The one of `given` that best matches `known`, whatever its letter case and punctuation."""
    spellings = {plain(name): name for name in given}
    return next((spellings[name] for name in known if name in spellings), None)


def read_span(start: str, end: str, where: str) -> Span | None:
    if not start and not end:
        return None
    try:
        return _seconds(start), _seconds(end)
    except ValueError:
        raise AbivirnetError(f"{where}: cannot read the times {start!r} and {end!r}. Write seconds, as 62.5.") from None


def _seconds(text: str) -> float:
    """Seconds, or `[hours:]minutes:seconds`."""
    if re.fullmatch(r"\d+,\d{3}", text):
        raise ValueError("either thousands or a decimal comma")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.replace(",", ".").split(":"))))
