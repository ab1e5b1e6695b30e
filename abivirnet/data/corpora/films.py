"""What the movie-description sets need: characters made anonymous, and clips grouped by film."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from abivirnet.base.files import read_text
from abivirnet.base.messages import AbivirnetError, log

_WORD = re.compile(r"\w+")
_WITHIN_A_NAME = re.compile(r"\.? |[-.'\u2019]")
_MOST_WORDS = 8


class CharacterNames:
    """Replaces names with SOMEONE. One counts only with a capital, so "Will" goes and "will" stays.

    Example:
        >>> CharacterNames(["will", "Mary Jane", "Turner"]).replace("Will Turner will see MARY JANE's car, Mary.")
        "SOMEONE will see SOMEONE's car, Mary."
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {tuple(_WORD.findall(_composed(name).casefold())) for name in names} - {()}

    @classmethod
    def read(cls, path: Path) -> "CharacterNames":
        """One name a line, or names between commas, semicolons or tabs."""
        names = cls(re.split(r"[\n,;\t|]", read_text(path)))
        if not names._names:
            raise AbivirnetError(f"{path} holds no names. Write one a line.")
        if len(longest := max(names._names, key=len)) > _MOST_WORDS:
            raise AbivirnetError(f"{path} has a name of over {_MOST_WORDS} words ({longest[0]} ...). Write one a line.")
        return names

    def replace_all(self, captions: dict[str, list[str]]) -> dict[str, list[str]]:
        replaced = {clip: list(map(self.replace, texts)) for clip, texts in captions.items()}
        changed = sum(old != new for clip in captions for old, new in zip(captions[clip], replaced[clip], strict=True))
        log.info(f"Names became SOMEONE in {changed:,} caption(s).")
        return replaced

    def replace(self, caption: str) -> str:
        caption = _composed(caption)
        words = list(_WORD.finditer(caption))
        parts: list[str] = []
        done = place = 0  # in characters, and in words
        while place < len(words):
            length = self._name_length(caption, words[place : place + _MOST_WORDS])
            if length:
                between = caption[done : words[place].start()]
                if not (parts and between == " "):  # a first name and a surname are one person
                    parts += [between, "SOMEONE"]
                done = words[place + length - 1].end()
            place += length or 1
        return "".join(parts) + caption[done:]

    def _name_length(self, caption: str, words: list[re.Match[str]]) -> int:
        if words[0][0].islower():
            return 0
        found = 0
        for length, word in enumerate(words, 1):
            if length > 1 and not _WITHIN_A_NAME.fullmatch(caption, words[length - 2].end(), word.start()):
                break
            if tuple(one[0].casefold() for one in words[:length]) in self._names:
                found = length
        return found


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def film_of(clip: str) -> str:
    """An id's folder, or the id less its closing times or number, as in `Juno_00.01.02-00.01.05` or `JUNO_DVS12`."""
    if "/" in clip:
        return clip.rpartition("/")[0]
    return clip.rstrip("0123456789._:- ").removesuffix("_DVS")
