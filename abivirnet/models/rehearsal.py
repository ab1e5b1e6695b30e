"""General clips that come with a model, with its own captions of them, so that fine-tuning need not forget."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from abivirnet.base.files import check_version, reading
from abivirnet.base.tokens import tokenize

FORMAT_VERSION = 1
REHEARSAL_FILE = Path("rehearsal.npz")

_HELD_OUT = 200
_FOREIGN_SHARE = 0.7
_WORDS_OF_A_SENTENCE = 3


@dataclass(frozen=True)
class RehearsalSet:
    features: np.ndarray  # (clips, frames, width)
    captions: np.ndarray  # (clips, captions) of text: the model's choice, then some that it drew
    styles: np.ndarray  # (clips,) of text, empty for the usual style

    @classmethod
    def from_bytes(cls, content: bytes) -> "RehearsalSet":
        with reading(REHEARSAL_FILE), np.load(io.BytesIO(content), allow_pickle=False) as stored:
            check_version(REHEARSAL_FILE, "format", int(stored["format_version"]), FORMAT_VERSION)
            return cls(stored["features"], stored["captions"], stored["styles"])

    def to_bytes(self) -> bytes:
        content = io.BytesIO()
        np.savez_compressed(content, format_version=FORMAT_VERSION, **vars(self))
        return content.getvalue()

    @property
    def held_out_rows(self) -> list[int]:
        """These are never rehearsed, so they show what was forgotten."""
        usual = np.flatnonzero(self.styles == "").tolist()
        return usual[: min(_HELD_OUT, len(usual) // 4)]

    @property
    def rehearsed_rows(self) -> list[int]:
        return sorted(set(range(len(self.styles))) - set(self.held_out_rows))

    def is_foreign(self, sentences: Sequence[str]) -> bool:
        """Whether these have so few of its words that they must be in another language, and are no mere labels."""
        known = {word for caption in self.captions.ravel().tolist() for word in tokenize(caption)}
        words = [
            word for sentence in sentences for word in tokenize(sentence, tokenizer="characters") if word[0].isalpha()
        ]
        is_mostly_new = sum(word not in known for word in words) > _FOREIGN_SHARE * len(words)
        return is_mostly_new and len(words) >= _WORDS_OF_A_SENTENCE * len(sentences)
