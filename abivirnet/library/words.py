"""Texts, names and queries as the words that are searched."""

import re
import threading
import unicodedata
from functools import cache, lru_cache
from pathlib import PurePosixPath

import apsw

from abivirnet.base.tokens import with_characters_apart
from abivirnet.report.pages import as_valid_text
from abivirnet.video.container import VIDEO_EXTENSIONS

_FILLERS = """
    a an the some this that is are was were be being of in on at to with and or for from by into as there it its his
    her their who which someone something video videos footage
"""
_STOP_WORDS = frozenset(_FILLERS.split())
_BETWEEN_LETTER_AND_DIGIT = re.compile(r"(?<=[^\W\d])(?=\d)|(?<=\d)(?=[^\W\d])")
_PUNCTUATION = re.compile(r"['\u2019]s\b|[\x00-/:-@\[-`{-\x7f\s]")

_one_at_a_time = threading.Lock()


@lru_cache(maxsize=4096)
def searchable(text: str) -> str:
    return with_characters_apart(_BETWEEN_LETTER_AND_DIGIT.sub(" ", unicodedata.normalize("NFKC", text)))


@lru_cache(maxsize=4096)
def searchable_name(name: str) -> str:
    """`SummerHoliday.mp4` has the words summer, holiday and summerholiday."""
    bare = str(PurePosixPath(name).with_suffix(""))
    return searchable(f"{bare} {re.sub('(?<=[a-z])(?=[A-Z])', ' ', bare)}")


def query_words(query: str) -> list[str]:
    """A run of an unspaced script counts as one."""
    text = as_valid_text(query).strip().lower()
    if (extension := PurePosixPath(text).suffix) in VIDEO_EXTENSIONS:
        text = text.removesuffix(extension)
    words = _PUNCTUATION.sub(" ", _BETWEEN_LETTER_AND_DIGIT.sub(" ", text)).split()
    return [word for word in dict.fromkeys(map(searchable, words)) if word not in _STOP_WORDS and stems(word).strip()]


def needed_words(words: list[str]) -> list[str]:
    """One letter or digit is not needed beside other words, since most names have it."""
    return [word for word in words if len(word) > 1 or not word.isascii()] or words


@lru_cache(maxsize=20_000)
def stems(text: str) -> str:
    """As the table `words` has them, with a space on each side of each. So `in` finds whole words."""
    with _one_at_a_time:
        found = _tokenizer()(
            text.encode(), apsw.FTS5_TOKENIZE_DOCUMENT, None, include_offsets=False, include_colocated=False
        )
    return f" {' '.join(map(str, found))} "


@cache
def _tokenizer() -> "apsw.FTS5Tokenizer":
    return apsw.Connection(":memory:").fts5_tokenizer("porter", ["unicode61", "remove_diacritics", "2"])
