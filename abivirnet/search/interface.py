"""All that search knows of a model."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

PAD, START, UNKNOWN, END = range(4)  # the first ids of every vocabulary; search emits none below END


class Decoder(Protocol):
    """A model that extends several partial captions of each clip (its rows) by one word."""

    def start(self, frames: np.ndarray, mask: np.ndarray) -> Any:
        """Takes `(clips, frames, features)` and the `(clips, frames)` mask. Returns a state with one row per clip."""

    def step(self, state: Any, words: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray, Any]:
        """Makes row `r` of clip `c` by appending `words[c, r]` to that clip's row `parents[c, r]` of `state`.

        Returns:
            The next word's log-probabilities `(clips, rows, vocabulary)`, the attention `(clips, rows, frames)`,
            and the new state.
        """


@dataclass(frozen=True)
class Hypothesis:
    """One caption that search found.

    Attributes:
        words: Its word ids, without the start and end tokens.
        log_probability: The model's, with the end token.
        score: What it was ranked by.
        attention: `(words, frames)`, where it was asked for.
    """

    words: tuple[int, ...]
    log_probability: float
    score: float
    attention: np.ndarray | None = field(default=None, compare=False)


def needed(decoder: Decoder, name: str) -> Any:
    """What some searches need of a decoder besides its two methods."""
    if getattr(decoder, name, None) is None:
        raise ValueError(f"This search needs a decoder with `{name}`, such as a Captioner.")
    return getattr(decoder, name)
