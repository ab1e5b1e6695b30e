"""CIDEr-D: as a metric, and vectorised over word ids for consensus decoding."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from abivirnet.metrics.base import Captions, Metric, References, mean_counts

Sentence = Sequence[int] | np.ndarray

_ORDERS = 4
_LENGTH_SIGMA = 6.0
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # part of the model format: stored n-grams are hashed with it


class Cider(Metric):
    name = "CIDEr"
    always_reported = True
    tokenizer = "treebank"

    def count(self, captions: Captions, references: References) -> np.ndarray:
        """A clip at a time: pycocoevalcap holds every reference's n-grams at once, in dictionaries."""
        numbers: dict[str, int] = {}

        def ids(sentences: Sequence[str]) -> list[Sentence]:
            return [[numbers.setdefault(word, len(numbers)) for word in sentence.split()] for sentence in sentences]

        frequencies = Frequencies.of(map(ids, references))
        vectors = partial(frequencies.vectors, dtype="float64")
        pairs = zip(captions, references, strict=True)
        return mean_counts([pairwise_cider(vectors(ids([one])), vectors(ids(given))).mean() for one, given in pairs])


def _ngrams(sentences: Sequence[Sentence]) -> tuple[np.ndarray, ...]:
    """The sentence number, order less one, and 64-bit hash of every n-gram."""
    lengths = np.array([len(sentence) for sentence in sentences])
    ids = np.zeros((len(sentences), lengths.max() + _ORDERS), "uint64")
    for row, sentence in enumerate(sentences):
        ids[row, : len(sentence)] = sentence
    hashes = np.ones_like(ids)
    parts = []
    for order in range(_ORDERS):
        hashes = (hashes ^ (hashes >> np.uint64(29))) * _MULTIPLIER + np.roll(ids, -order, axis=1)
        rows, columns = np.nonzero(np.arange(ids.shape[1]) + order < lengths[:, None])
        parts.append((rows, np.full(len(rows), order), hashes[rows, columns]))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class Vectors:
    """Sentences as sparse tf-idf vectors, with an entry for each occurrence of an n-gram.

    CIDEr-D sums `min(h, r) * r` over n-grams. The minimum of two counts is the number of occurrences that both
    sentences have, so with "its k-th occurrence" as the feature, that sum is a plain dot product.
    """

    lengths: np.ndarray
    rows: np.ndarray
    features: np.ndarray
    weights: np.ndarray  # idf over the norm of the sentence's n-grams of that order
    counts: np.ndarray


@dataclass(frozen=True)
class Frequencies:
    """In how many of `clips` clips each n-gram is found. An n-gram that is not listed counts as found in one."""

    keys: np.ndarray  # sorted
    counts: np.ndarray
    clips: int

    @classmethod
    def of(cls, clips: Iterable[Sequence[Sentence]]) -> "Frequencies":
        found = array("Q")
        total = 0
        for sentences in clips:
            found.frombytes(np.unique(_ngrams(sentences)[2]).tobytes())
            total += 1
        every = np.frombuffer(found, "uint64")
        every.sort()
        # Most are in one clip only, and need no room.
        keys, repeats = np.unique(every[1:][every[1:] == every[:-1]], return_counts=True)
        return cls(keys, (repeats + 1).astype("uint32"), total)

    def count(self, ngram: Sentence) -> int:
        return int(self._lookup(_ngrams([ngram])[2][-1:])[0])

    def word_counts(self, words: np.ndarray) -> np.ndarray:
        return self._lookup(_ngrams([words.ravel()])[2][: words.size]).reshape(words.shape)

    def counts_along(self, sentence: Sentence) -> list[np.ndarray]:
        """The counts of its words in order, then of its pairs, and so on."""
        _, orders, keys = _ngrams([sentence])
        counts = self._lookup(keys)
        return [counts[orders == order] for order in range(_ORDERS)]

    def _lookup(self, keys: np.ndarray) -> np.ndarray:
        if not len(self.keys):
            return np.ones(len(keys))
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.counts[places], 1)

    def vectors(self, sentences: Sequence[Sentence], dtype: str = "float32", least_idf: float = 0.0) -> Vectors:
        rows, orders, keys = _ngrams(sentences)
        by_ngram = np.lexsort((keys, rows))
        rows, orders, keys = (part[by_ngram] for part in (rows, orders, keys))
        is_first = np.ones(len(keys), bool)
        is_first[1:] = (keys[1:] != keys[:-1]) | (rows[1:] != rows[:-1])
        run = np.cumsum(is_first) - 1
        counts = np.bincount(run)[run]
        occurrence = np.arange(len(keys)) - np.flatnonzero(is_first)[run]
        idf = np.maximum(np.log(self.clips / self._lookup(keys)), least_idf)
        part = rows * _ORDERS + orders
        norms = np.sqrt(np.bincount(part, counts * idf**2))[part]
        return Vectors(
            lengths=np.array([max(len(sentence) - 1, 0) for sentence in sentences]),  # pycocoevalcap counts bigrams
            rows=rows.astype("int32"),
            features=(keys ^ (keys >> np.uint64(31))) * _MULTIPLIER + occurrence.astype("uint64"),
            weights=(idf / np.maximum(norms, 1e-30)).astype(dtype),
            counts=counts.astype("int16"),
        )


def pairwise_cider(hypotheses: Vectors, references: Vectors) -> np.ndarray:
    """`(hypotheses, references)` scores on pycocoevalcap's scale. A hypothesis's CIDEr-D is the mean of its row."""
    shared = np.intersect1d(hypotheses.features, references.features)

    def dense(vectors: Vectors, values: np.ndarray) -> np.ndarray:
        matrix = np.zeros((len(vectors.lengths), len(shared)), vectors.weights.dtype)
        kept = np.isin(vectors.features, shared)
        matrix[vectors.rows[kept], np.searchsorted(shared, vectors.features[kept])] = values[kept]
        return matrix

    overlap = dense(hypotheses, hypotheses.weights) @ dense(references, references.weights * references.counts).T
    gaps = hypotheses.lengths[:, None] - references.lengths
    return overlap * np.exp(-(gaps**2) / (2 * _LENGTH_SIGMA**2)) * 10 / _ORDERS
