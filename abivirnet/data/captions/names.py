"""The names of columns and keys, whatever their letter case and punctuation."""

import re
from collections.abc import Iterable
from functools import lru_cache


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def find_name(given: Iterable[str], known: Iterable[str]) -> str | None:
    """The one of `given` that best matches `known`."""
    spellings = {plain(name): name for name in given}
    return next((spellings[name] for name in known if name in spellings), None)
