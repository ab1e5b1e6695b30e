"""Splitting text into tokens, also in the scripts that are written without spaces."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Any, Literal

Tokenizer = Literal["wordpunct", "characters", "spaces", "icann"]

CHARACTERS_A_WORD = 3  # so that a limit on a caption's length allows as much to be said
_UNSPACED_SHARE = 0.05  # fewer such captions are strays in another language

# Models hold tokens that these made, so they must not change.
_BETWEEN_SPACES = re.compile(r"<|[^\s<]+")  # so that none is a special token, such as <end>
_DROPPED_BY_ICANN = str.maketrans("", "", '.,"')
_EAST_ASIAN = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc"
_UNSPACED = _EAST_ASIAN + r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WIDE_PUNCTUATION = r"\u3001-\u303f\uff01-\uff0f\uff1a-\uff20"
# A letter with its marks, any letters stacked under it, and the vowels that Thai and Lao write before and after it.
_CHARACTER = (
    rf"([\u0e40-\u0e44\u0ec0-\u0ec4]?[{_UNSPACED}]"
    r"(?:[\p{M}\u0e30\u0e32\u0e33\u0e45\u0eb0\u0eb2\u0eb3]|(?<=[\u17d2\u1039])\p{L})*)"
)
_WIDE = _EAST_ASIAN + _WIDE_PUNCTUATION
_NEEDLESS_SPACE = rf"(?<=[{_UNSPACED}]) (?=[{_UNSPACED}])|(?<=[{_WIDE}]) | (?=[{_WIDE}])"


@cache
def _compiled(pattern: str) -> Any:
    import regex  # captioning in other scripts never needs it

    return regex.compile(pattern)


def tokenizer_for(texts: Iterable[str]) -> Tokenizer:
    is_unspaced = [not text.isascii() and bool(_compiled(_CHARACTER).search(text)) for text in texts]
    return "characters" if sum(is_unspaced) > _UNSPACED_SHARE * len(is_unspaced) else "wordpunct"


def tokenize(text: str, lowercase: bool = True, tokenizer: Tokenizer = "wordpunct") -> list[str]:
    """NLTK's wordpunct gives runs of letters and digits, and runs of punctuation. `characters` parts those scripts."""
    from nltk.tokenize import wordpunct_tokenize  # it takes a second to load, and captioning never needs it

    text = unicodedata.normalize("NFC", text.lower() if lowercase else text)
    if tokenizer == "icann":
        return _BETWEEN_SPACES.findall(text.translate(_DROPPED_BY_ICANN))
    if tokenizer == "spaces":
        return _BETWEEN_SPACES.findall(text)
    if tokenizer == "wordpunct":
        return wordpunct_tokenize(text)
    parts = enumerate(_compiled(_CHARACTER).split(text))  # every second one is a character
    return [token for place, part in parts for token in ([part] if place % 2 else wordpunct_tokenize(part))]


def with_characters_apart(text: str) -> str:
    """With a space on each side of each character of those scripts."""
    return text if text.isascii() else str(_compiled(_CHARACTER).sub(r" \1 ", text))


def close_up(text: str) -> str:
    """Removes the spaces that joining `characters` has left."""
    return str(_compiled(_NEEDLESS_SPACE).sub("", text))
