"""What every caption reader yields, and the column names that they all know."""

import re
from collections.abc import Iterable
from typing import NamedTuple

# Most telling first, in lower case with only letters.
ID_NAMES = ("videoid", "clipid", "video", "clip", "filename", "file", "imageid", "id")
CAPTION_NAMES = ("caption", "captions", "description", "sentence", "text")
SPLIT_NAMES = ("split",)


class Row(NamedTuple):
    place: str  # such as "line 3", for messages
    clip: str
    caption: str
    split: str | None = None


def find_name(given: Iterable[str], known: tuple[str, ...]) -> str | None:
    """The one of `given` that best matches `known`, whatever its letter case and punctuation."""
    spellings = {re.sub(r"[\W_]", "", name).lower(): name for name in given}
    return next((spellings[name] for name in known if name in spellings), None)
