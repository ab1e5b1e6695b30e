"""Pretrained word vectors, in the text format that GloVe, word2vec and fastText share."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from abivirnet.base.files import PathLike
from abivirnet.base.messages import AbivirnetError

_LONGEST_LINE = 1 << 20


def read_word_vectors(path: PathLike, words: Iterable[str]) -> dict[str, np.ndarray]:
    """The vectors of those `words` that the file has, from its `word 0.1 -0.2 ...` lines.

    A word that it lacks as written takes the first vector of that word in any other letter case.
    """
    wanted = set(words)
    folded = {word.casefold() for word in wanted}
    found: dict[str, np.ndarray] = {}
    near: dict[str, np.ndarray] = {}  # by folded case
    width = 0
    for number, line in _lines(Path(path)):
        word, *rest = line.replace("\t", " ").strip(" \n").split(" ", 1)
        values = rest[0].split() if rest and (not width or word.casefold() in folded) else []
        if not width:
            if len(values) < 2 or not all(map(_is_number, values)):  # word2vec's count and width, or a title
                continue
            width = len(values)
        # GloVe has a few words with a space in them, such as ". . ."
        if word.casefold() not in folded or (len(values) > width and not _is_number(values[0])):
            continue
        if len(values) != width or not all(map(_is_number, values)):
            raise AbivirnetError(f"{path}, line {number}: {word!r} does not have {width} numbers. Correct the line.")
        vector = np.array(values, "float32")
        near.setdefault(word.casefold(), vector)
        found.setdefault(word, vector)
    if not near:
        raise AbivirnetError(f"{path} has no vector for any of the words. It needs lines such as `dog 0.1 -0.2 ...`.")
    return {word: found.get(word, near[word.casefold()]) for word in wanted if word.casefold() in near}


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """One at a time: these files run to several gigabytes."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
                if len(line) == _LONGEST_LINE:
                    raise AbivirnetError(f"{path}, line {number}, is over 1 MiB long. Put one word on each line.")
                yield number, line
    except UnicodeDecodeError:
        raise AbivirnetError(f"{path} is not UTF-8 text. Unpack it, or save the vectors as text.") from None
    except OSError as error:
        raise AbivirnetError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _is_number(text: str) -> bool:
    try:
        return abs(float(text)) < 1e38
    except ValueError:
        return False
