"""Text to word ids and back."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from abivirnet.search import END, UNKNOWN

SPECIAL_TOKENS = ("<pad>", "<start>", "<unk>", "<end>")  # the tokenizer never yields these

# Hyphens and slashes, English clitics, French and Italian elisions, numbers, and initials.
_JOINER = re.compile(
    r"(?<=\w) [/-] (?=\w)|(?<=\w) ['\u2019] (?=(?:s|t|re|ve|ll|d|m)\b)|(?:(?<=\b[cdjlmnost])|(?<=qu)) ['\u2019] (?=\w)"
    r"|(?<=\d) [.,:] (?=\d)|(?<=\b\w) \. (?=\w \.)",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"""(?<!\S)(?<!s (?='))(['"]) (.+?) \1(?!\S)""")
_POSSESSIVE = re.compile(r"(?<=s) (?=['\u2019](?!\S))")
_SPACE_AT_PUNCTUATION = re.compile(r" (?=[.,;:!?%)\]\u0964\u060c\u061f])|(?<=[(\[\u00bf\u00a1]) ")


def tokenize(text: str, lowercase: bool = True) -> list[str]:
    """NLTK's wordpunct: runs of letters and digits, and runs of punctuation."""
    from nltk.tokenize import wordpunct_tokenize  # it takes a second to load, and captioning never needs it

    return wordpunct_tokenize(unicodedata.normalize("NFC", text.lower() if lowercase else text))


def detokenize(tokens: Iterable[str]) -> str:
    """Joins tokens as people write them: `man ' s t - shirt .` becomes `man's t-shirt.`"""
    text = _JOINER.sub(lambda match: match[0].strip(), " ".join(tokens))
    return _SPACE_AT_PUNCTUATION.sub("", _POSSESSIVE.sub("", _QUOTED.sub(r"\1\2\1", text)))


class Vocabulary:
    """The words that a model knows. Ids 0 to 3 are padding, start, unknown and end; `words` follow.

    Example:
        >>> vocabulary = Vocabulary.from_captions(["A dog runs.", "A dog's ball"])
        >>> vocabulary.decode(vocabulary.encode("a dog's cat."))
        "a dog's <unk>."
    """

    def __init__(self, words: Sequence[str], lowercase: bool = True) -> None:
        self.words = tuple(words)
        self.lowercase = lowercase
        self._tokens = (*SPECIAL_TOKENS, *words)
        self._ids = {word: index for index, word in enumerate(self._tokens)}

    @classmethod
    def from_captions(
        cls, captions: Iterable[str], lowercase: bool = True, min_count: int = 1, max_size: int | None = None
    ) -> "Vocabulary":
        """Keeps the `max_size` most frequent words among those seen at least `min_count` times."""
        counts = Counter(token for caption in captions for token in tokenize(caption, lowercase))
        frequent = [word for word, count in counts.items() if count >= min_count]
        return cls(sorted(frequent, key=lambda word: (-counts[word], word))[:max_size], lowercase)

    def extended(self, other: "Vocabulary") -> "Vocabulary":
        """These words under the same ids, followed by the new words of `other`."""
        return Vocabulary([*self.words, *(word for word in other.words if word not in self._ids)], self.lowercase)

    def __len__(self) -> int:
        return len(self._tokens)

    def id_of(self, token: str) -> int:
        return self._ids.get(token, UNKNOWN)

    def encode(self, text: str) -> list[int]:
        """The ids of a text's tokens, with no start or end token."""
        return [self.id_of(token) for token in tokenize(text, self.lowercase)]

    def tokens(self, ids: Iterable[int]) -> list[str]:
        return [self._tokens[index] for index in ids]

    def decode(self, ids: Iterable[int]) -> str:
        """The text up to the end token, without padding or the start token."""
        tokens = []
        for index in ids:
            if index == END:
                break
            if index >= UNKNOWN:
                tokens.append(self._tokens[index])
        return detokenize(tokens)
