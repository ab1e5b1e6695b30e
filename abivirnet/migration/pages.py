"""What the pages of earlier releases left in a browser."""

import re


def uploaded_size(key: str) -> int | None:
    """The server's front page of 9cb4654 knew a video by its name, and by this key of its size and time."""
    found = re.fullmatch(r"(\d{1,15})--?\d+", key)
    return int(found[1]) if found else None
