"""The one error that users are meant to read."""

from collections.abc import Iterable
from itertools import islice


class AbivirnetError(Exception):
    """A fault in the user's files, settings or machine. The message names the cause and the fix."""


class Diverged(AbivirnetError):
    """The loss is no longer finite."""


def some_of(names: Iterable[str], count: int = 3) -> str:
    """The first few names, for a message."""
    shown = list(islice(names, count + 1))
    return ", ".join(shown[:count]) + (", ..." if len(shown) > count else "")
