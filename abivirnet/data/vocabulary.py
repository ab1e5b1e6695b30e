"""Text to word ids and back."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from abivirnet.base.tokens import CHARACTERS_A_WORD, Tokenizer, close_up, tokenize, tokenizer_for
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


def detokenize(tokens: Iterable[str]) -> str:
    """Joins tokens as people write them: `man ' s t - shirt .` becomes `man's t-shirt.`"""
    text = _JOINER.sub(lambda match: match[0].strip(), " ".join(tokens))
    return _SPACE_AT_PUNCTUATION.sub("", _POSSESSIVE.sub("", _QUOTED.sub(r"\1\2\1", text)))


class Vocabulary:
    """The words that a model knows. Ids 0 to 3 are padding, start, unknown and end; `words` follow.

    `tokenizer` is `"wordpunct"`, or [one of the others](data.md#tokens), such as `"characters"` for unspaced scripts.

    Example:
        >>> vocabulary = Vocabulary.from_captions(["A dog runs.", "A dog's ball"])
        >>> vocabulary.decode(vocabulary.encode("a dog's cat."))
        "a dog's <unk>."
    """

    def __init__(self, words: Sequence[str], lowercase: bool = True, tokenizer: Tokenizer = "wordpunct") -> None:
        self.tokenizer = tokenizer
        self.words = tuple(words)
        self.lowercase = lowercase
        self._tokens = (*SPECIAL_TOKENS, *words)
        self._ids = {word: index for index, word in enumerate(self._tokens)}

    @classmethod
    def from_captions(
        cls,
        captions: Iterable[str],
        lowercase: bool = True,
        min_count: int = 1,
        max_size: int | None = None,
        tokenizer: Tokenizer | None = None,
    ) -> "Vocabulary":
        """Keeps the `max_size` most frequent words among those seen at least `min_count` times.

        With no `tokenizer`, the captions' script chooses it.
        """
        captions = list(captions)
        tokenizer = tokenizer or tokenizer_for(captions)
        counts = Counter(token for caption in captions for token in tokenize(caption, lowercase, tokenizer))
        frequent = [word for word, count in counts.items() if count >= min_count]
        return cls(sorted(frequent, key=lambda word: (-counts[word], word))[:max_size], lowercase, tokenizer)

    def extended(self, other: "Vocabulary") -> "Vocabulary":
        """These words under the same ids, followed by the new words of `other`."""
        new_words = (word for word in other.words if word not in self._ids)
        return Vocabulary([*self.words, *new_words], self.lowercase, self.tokenizer)

    def token_limit(self, max_length: int) -> int:
        """How many tokens a limit on a caption's length allows."""
        return max_length * CHARACTERS_A_WORD if self.tokenizer == "characters" else max_length

    def __len__(self) -> int:
        return len(self._tokens)

    def id_of(self, token: str) -> int:
        return self._ids.get(token, UNKNOWN)

    def encode(self, text: str) -> list[int]:
        """The ids of a text's tokens, with no start or end token."""
        return [self.id_of(token) for token in tokenize(text, self.lowercase, self.tokenizer)]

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
        return close_up(detokenize(tokens)) if self.tokenizer == "characters" else detokenize(tokens)
