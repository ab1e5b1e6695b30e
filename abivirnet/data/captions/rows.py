"""What every caption reader yields, and what it is told besides its file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from abivirnet.video.clip import Span


class Row(NamedTuple):
    place: str  # such as "line 3", for messages
    clip: str
    caption: str
    split: str | None = None
    span: Span | None = None  # where the caption is of a part of the video `clip`
    language: str | None = None
    image_id: int | str | None = None  # COCO's id of the clip
    source_times: tuple[str, str] | None = None  # where the clip was cut from, if the file is of clips already cut
    left_out: str = ""  # what it is, if it is only to be named in a warning


@dataclass(frozen=True)
class Hints:
    """CAPTION_FORMAT, CAPTION_COLUMNS, and whether a name is that of a video or of features."""

    layout: str | None = None
    columns: dict[str, str | tuple[str, ...] | None] = field(default_factory=dict)
    is_clip: Callable[[str], bool] = lambda name: False
    ids_only: bool = False  # the caller asks only which clips have captions, so how the text divides is no matter
