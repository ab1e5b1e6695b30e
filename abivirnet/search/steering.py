"""Decoders that wrap another: to write in a style, to follow the picture more closely, or to say nothing twice."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from abivirnet.base.messages import AbivirnetError
from abivirnet.metrics.cider import Frequencies
from abivirnet.search.interface import END, PAD, START, Decoder, needed
from abivirnet.search.options import SearchOptions

_COMMON_SHARE = 0.1  # a word that this many train clips have, such as "a", may come twice
_RULED_OUT = -1e4  # finite, so that a tiny vocabulary still gives a caption
_STYLE_MARK = "<style> "


def style_token(style: str) -> str:
    """The vocabulary's entry for a style. The tokenizer never yields one."""
    return _STYLE_MARK + style.lower()


def is_style_token(word: str) -> bool:
    return word.startswith(_STYLE_MARK)


def check_style(words: Sequence[str], style: str | None) -> None:
    if style and style_token(style) not in words:
        others = ", ".join(word.removeprefix(_STYLE_MARK) for word in filter(is_style_token, words))
        fix = f"Use {others}, or leave the style out." if others else "It has only its usual one, so leave that out."
        raise AbivirnetError(f"The model has no style {style!r}. {fix}")


def steered(decoder: Any, options: SearchOptions) -> Decoder:
    """The decoder as the options would have it. They need a `Captioner`, or what it has."""
    model = decoder
    vocabulary = getattr(model, "vocabulary", None)
    tokens = list(filter(is_style_token, getattr(vocabulary, "words", ())))
    check_style(tokens, options.style)
    if options.guidance:
        decoder = Guided(decoder, needed(model, "average_frame"), options.guidance)
    if tokens:
        first = model.vocabulary.id_of(style_token(options.style)) if options.style else START
        decoder = Styled(decoder, first, list(map(model.vocabulary.id_of, tokens)))
    if not options.repeat_words:
        decoder = WithoutRepeats(
            decoder, needed(model, "frequencies"), _other_numbers(needed(model, "vocabulary").words)
        )
    return decoder


@lru_cache(maxsize=4)
def _other_numbers(words: tuple[str, ...]) -> np.ndarray:
    """For each id, that of its plural in -s or -es, or of its singular, or else its own."""
    ids = {word: index for index, word in enumerate(words, END + 1)}
    others = np.arange(END + 1 + len(words))
    for word, singular in ids.items():
        plural = ids.get(word + ("es" if word.endswith(("s", "x", "ch", "sh", "o")) else "s"))
        if plural and len(word) > 2:
            others[[singular, plural]] = plural, singular
    return others


def with_average_clips(frames: np.ndarray, mask: np.ndarray, average: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The clips, followed by as many that hold one average frame."""
    first_only = np.broadcast_to(np.arange(mask.shape[1]) == 0, mask.shape)
    return np.concatenate([frames, np.broadcast_to(average, frames.shape)]), np.concatenate([mask, first_only])


class Styled:
    """Starts from a style's token, as training did, and never writes one."""

    def __init__(self, decoder: Decoder, first: int, style_ids: list[int]) -> None:
        self._decoder = decoder
        self._first = first
        self._style_ids = style_ids

    def start(self, frames: np.ndarray, mask: np.ndarray) -> Any:
        return self._decoder.start(frames, mask)

    def step(self, state: Any, words: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray, Any]:
        words = np.where(words == START, self._first, words)
        log_probabilities, attention, state = self._decoder.step(state, words, parents)
        log_probabilities = np.require(log_probabilities, requirements="W")
        log_probabilities[..., self._style_ids] = -np.inf
        return log_probabilities, attention, state


class Guided:
    """Favours the words that this clip makes likelier than a clip of one average frame does."""

    def __init__(self, decoder: Decoder, average_frame: np.ndarray, strength: float) -> None:
        self._decoder = decoder
        self._average_frame = average_frame
        self._strength = strength

    def start(self, frames: np.ndarray, mask: np.ndarray) -> Any:
        return self._decoder.start(*with_average_clips(frames, mask, self._average_frame))

    def step(self, state: Any, words: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray, Any]:
        both, attention, state = self._decoder.step(state, np.tile(words, (2, 1)), np.tile(parents, (2, 1)))
        seeing, blind = np.split(both, 2)
        logits = (1 + self._strength) * seeing - self._strength * np.maximum(blind, _RULED_OUT)
        logits -= logits.max(axis=-1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=-1, keepdims=True))
        return logits, attention[: len(words)], state


class WithoutRepeats:
    """Rules out the words that a caption already has, singular or plural, apart from the commonest."""

    def __init__(self, decoder: Decoder, frequencies: Frequencies, other_numbers: np.ndarray) -> None:
        self._other_numbers = other_numbers
        self._decoder = decoder
        self._frequencies = frequencies

    def start(self, frames: np.ndarray, mask: np.ndarray) -> Any:
        return self._decoder.start(frames, mask), np.zeros((len(frames), 1, 0), int)

    def step(self, state: Any, words: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray, Any]:
        inner, said = state
        log_probabilities, attention, inner = self._decoder.step(inner, words, parents)
        is_common = self._frequencies.word_counts(words) >= _COMMON_SHARE * self._frequencies.clips
        said = np.take_along_axis(said, parents[:, :, None], axis=1)
        new = np.where(is_common, PAD, words)
        said = np.concatenate([said, np.stack([new, self._other_numbers[new]], axis=2)], axis=2)
        log_probabilities = np.require(log_probabilities, requirements="W")
        np.put_along_axis(log_probabilities, said, _RULED_OUT, axis=2)
        return log_probabilities, attention, (inner, said)
