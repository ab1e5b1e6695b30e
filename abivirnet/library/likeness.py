"""How well embeddings fit a query. The weights were chosen without the test clips of docs/results.md."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from abivirnet.library.words import query_words, stems
from abivirnet.report.keywords import word_table

USUAL_FILE = Path(__file__).with_name("usual.npz")  # made by utils/build_usual.py. Libraries hold what follows from it

_NEAREST_SENTENCES = 32
_USUAL_COMMONNESS = 0.14
_COMMONNESS_WEIGHT = 0.6
_WORD_DIRECTION_WEIGHT = 0.016

# Plain cosines, which SigLIP was trained to make comparable between queries.
_LEAST_FOR_A_SENTENCE = 0.04
_LEAST_FOR_UNKNOWN_WORDS = 0.1  # gibberish fits plain pictures about as well as a true caption does
_LEAD_OF_THE_BEST = 0.05  # over the mean picture, which fits a bare word better than it does a sentence
_LEAD_OF_THE_OTHERS = 0.02
_LEAST_SHARE_OF_THE_BEST = 0.3
_LEAST_FOR_A_PICTURE = 0.3  # between centred ones


class Usual(NamedTuple):
    picture: np.ndarray  # the mean embedding
    covariance: np.ndarray  # of centred embeddings
    sentences: np.ndarray  # a thousand captions' embeddings


@cache
def usual() -> Usual:
    with np.load(USUAL_FILE) as stored:
        return Usual(*(stored[name].astype("float32") for name in Usual._fields))


def centred(embeddings: np.ndarray) -> np.ndarray:
    return _unit(embeddings - usual().picture)


def commonness(embeddings: np.ndarray) -> np.ndarray:
    """Some pictures fit very many sentences, and would come first for all of them."""
    cosines = centred(embeddings) @ usual().sentences.T
    return np.partition(cosines, -_NEAREST_SENTENCES)[:, -_NEAREST_SENTENCES:].mean(axis=1) - _USUAL_COMMONNESS


@dataclass(frozen=True)
class Likeness:
    """`scores` ranks cues, and `evidence` tells whether the best of them show it at all."""

    direction: np.ndarray  # among centred embeddings
    commonness_weight: float
    sentence: np.ndarray | None
    least: float

    @classmethod
    def to_sentence(cls, text: str, embedding: np.ndarray) -> "Likeness":
        """Its words also bring the directions that were learned for them as keywords."""
        direction = embedding
        table = word_table()
        known = [_word_places()[stem] for stem in map(stems, query_words(text)) if stem in _word_places()]
        if known:
            learned = table.basis @ (table.vectors[:, known] @ table.scales[known])
            direction = embedding + _WORD_DIRECTION_WEIGHT * learned / len(known)
        least = _LEAST_FOR_A_SENTENCE if known else _LEAST_FOR_UNKNOWN_WORDS
        return cls(_unit(direction), _COMMONNESS_WEIGHT, embedding, least)

    @classmethod
    def to_picture(cls, embedding: np.ndarray) -> "Likeness":
        return cls(centred(embedding), 0, None, _LEAST_FOR_A_PICTURE)

    def scores(self, embeddings: np.ndarray, commonness: np.ndarray) -> np.ndarray:
        return centred(embeddings) @ self.direction - self.commonness_weight * commonness

    def evidence(self, embeddings: np.ndarray) -> np.ndarray:
        return centred(embeddings) @ self.direction if self.sentence is None else embeddings @ self.sentence

    def least_evidence(self, best: float) -> float:
        """Once one cue clearly shows a sentence, others may follow on less."""
        if self.sentence is None:
            return self.least
        baseline = float(self.sentence @ usual().picture)
        clearly = max(self.least, baseline + _LEAD_OF_THE_BEST)
        return clearly if best < clearly else max(_LEAST_SHARE_OF_THE_BEST * best, baseline + _LEAD_OF_THE_OTHERS)


@cache
def _word_places() -> dict[str, int]:
    """A stem's commonest word is its first."""
    return {stems(word): place for place, word in reversed(list(enumerate(word_table().words.tolist())))}


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)
