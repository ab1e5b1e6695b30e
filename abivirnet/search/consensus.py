"""Minimum Bayes risk decoding: of many drawn captions, the one that agrees most with the rest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from abivirnet.metrics.cider import Frequencies, Vectors, pairwise_cider
from abivirnet.search.interface import END, Hypothesis

_VOTE_SHARPNESS = 0.4  # at 1, the likeliest caption, which is short and vague, outvotes the rest
_FURTHEST_BEHIND = 4.0  # in log-probability
_KEPT_PER_ODDITY = 0.8  # of a caption's score
_WELL_KNOWN = 20  # train clips with a word, from which on it says something that a phrase with it is missing
_WORD_RARELY_LAST = 0.05
_PHRASE_RARELY_LAST = 0.1


def rank_by_consensus(
    drawn: Sequence[Hypothesis], others: Sequence[Hypothesis], frequencies: Frequencies
) -> list[Hypothesis]:
    """The distinct captions of `drawn` and `others`, by their mean CIDEr-D against the other drawn ones.

    CIDEr rewards a repeated phrase and a cut-off ending, so captions with either go last.
    """
    candidates = list({one.words: one for one in (*drawn, *others)}.values())
    counts = Counter(one.words for one in drawn)
    agreement = pairwise_cider(
        _vectors([one.words for one in candidates], frequencies), _vectors(list(counts), frequencies)
    )
    votes = np.tile(np.array(list(counts.values()), float), (len(candidates), 1))
    votes[range(len(counts)), range(len(counts))] -= 1  # a draw does not vote for itself
    return _ranked(candidates, (agreement * votes).sum(axis=1) / np.maximum(votes.sum(axis=1), 1), frequencies)


def rank_beam_by_consensus(found: Sequence[Hypothesis], frequencies: Frequencies) -> list[Hypothesis]:
    """The same with no draws: the beam's captions vote, the likelier ones with more weight."""
    log_probabilities = np.array([one.log_probability for one in found])
    votes = np.exp(_VOTE_SHARPNESS * (log_probabilities - log_probabilities.max()))
    vectors = _vectors([one.words for one in found], frequencies)
    agreement = pairwise_cider(vectors, vectors) @ (votes / votes.sum())
    oddities = np.array([_oddities(one.words, frequencies) for one in found])
    ranked = _ranked(found, agreement * _KEPT_PER_ODDITY**oddities, frequencies)
    # Where the model is sure, the rest of the beam is junk, which a rare word could carry to the top.
    return sorted(ranked, key=lambda one: one.log_probability < log_probabilities.max() - _FURTHEST_BEHIND)


def _vectors(captions: Sequence[tuple[int, ...]], frequencies: Frequencies) -> Vectors:
    """CIDEr gives no weight to what every train clip has, so a caption of only that would not agree with itself."""
    return frequencies.vectors(captions, least_idf=0.5 / frequencies.clips)  # less than any other n-gram's


def _ranked(candidates: Sequence[Hypothesis], scores: np.ndarray, frequencies: Frequencies) -> list[Hypothesis]:
    scored = [replace(one, score=float(score)) for one, score in zip(candidates, scores, strict=True)]
    dangles = {ending: _dangles(ending, frequencies) for ending in {one.words[-3:] for one in candidates}}
    return sorted(scored, key=lambda one: (dangles[one.words[-3:]] or _repeats(one.words), -one.score))


def _oddities(words: tuple[int, ...], frequencies: Frequencies) -> int:
    """Runs of three well-known words that no two train clips have, such as "driving a river"."""
    singles, _, triples, _ = frequencies.counts_along([*words, END])
    return sum(int(count == 1 and singles[at : at + 3].min() >= _WELL_KNOWN) for at, count in enumerate(triples))


def _dangles(ending: tuple[int, ...], frequencies: Frequencies) -> bool:
    """Whether train captions hardly ever end on the last word ("a"), or the last three ("talking about her")."""
    if frequencies.count([ending[-1], END]) < _WORD_RARELY_LAST * frequencies.count(ending[-1:]):
        return True
    return len(ending) == 3 and frequencies.count([*ending, END]) < _PHRASE_RARELY_LAST * frequencies.count(ending)


def _repeats(words: tuple[int, ...]) -> bool:
    pairs = list(pairwise(words))
    return len(set(pairs)) < len(pairs) or any(first == second for first, second in pairs)
