"""Ranks a library's cues by their pictures, by the words of their captions and corrections, and by file names."""

import io
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from abivirnet.base.files import unless_read_only
from abivirnet.base.messages import AbivirnetError, progress
from abivirnet.library import index
from abivirnet.library.database import Database, Library
from abivirnet.library.likeness import Likeness
from abivirnet.library.listing import Moment, read_moments
from abivirnet.library.looks import Looks
from abivirnet.library.words import needed_words, query_words, stems
from abivirnet.report.cues import corrected
from abivirnet.report.embeddings import packed
from abivirnet.report.pages import as_valid_text
from abivirnet.video.clip import Clip

LONGEST_QUERY = 1000  # characters
MOST_HITS = 1000

# What having all of the query's words adds to a score.
_SAID = 0.05
_WRITTEN = 0.15
_IN_NAME = 0.1
_ALL_WITH_A_PERSONS = 0.2  # besides, where none is missing and some are in a correction or a name
_EVIDENCE_OF_WORDS = 0.03

_READ_FOR_WORDS = MOST_HITS  # the best by their pictures
_JUDGED = 10  # the best, which decide whether anything fits
_EMBEDDED_AT_ONCE = 16


class Hit(NamedTuple):
    video: str
    start: float
    end: float
    caption: str
    score: float


class Found(NamedTuple):
    moment: Moment
    score: float
    by_looks: bool  # alone

    def hit(self, video: str) -> Hit:
        (cue,) = corrected([self.moment.cue])
        return Hit(video, cue.start, cue.end, cue.text, round(self.score, 3))


class _Candidate(NamedTuple):
    score: float
    evidence: float
    cue: int
    has_words: bool = False
    has_all_words: bool = False


class Finder:
    """`check` is called during long work, and may raise to stop it."""

    def __init__(
        self, library: Library, weights: Path | None = None, check: Callable[[], object] = lambda: None
    ) -> None:
        self._library = library
        self._looks = Looks(weights)
        self._check = check
        self._one_at_a_time = threading.Lock()

    def by_sentence(self, query: str, top: int) -> list[Found]:
        if not query.strip():
            raise AbivirnetError("The query is empty. Type what you are looking for.")
        if len(query) > LONGEST_QUERY:
            raise AbivirnetError(f"The query is over the limit of {LONGEST_QUERY:,} characters. Shorten it.")
        text = as_valid_text(query)
        return self._find(lambda: Likeness.to_sentence(text, self._looks.of_sentence(text)), query_words(text), top)

    def by_example(self, clip: Clip, top: int) -> list[Found]:
        return self._find(lambda: Likeness.to_picture(self._looks.of_clip(clip)), [], top)

    def _find(self, embed: Callable[[], Likeness], words: list[str], top: int) -> list[Found]:
        if not 1 <= top <= MOST_HITS:
            raise AbivirnetError(f"--top cannot be {top}. Give a number from 1 to {MOST_HITS:,}.")
        with self._one_at_a_time:
            self._check()
            likeness = embed()
            with unless_read_only():
                self._embed_thumbnails()
            with self._library.reading() as database:
                chosen = _fitting(_candidates(database, likeness, words), likeness)[:top]
                moments = read_moments(database, [one.cue for one in chosen])
                return [
                    Found(moment, one.score, not one.has_words) for one, moment in zip(chosen, moments, strict=True)
                ]

    def _embed_thumbnails(self) -> None:
        """Of the cues of a model that does not use SigLIP."""
        lacking = "FROM pictures WHERE embedding IS NULL AND thumbnail IS NOT NULL"
        with self._library.reading() as database:
            count = database.execute(f"SELECT count(*) {lacking}").get
        for _ in progress(range(0, count, _EMBEDDED_AT_ONCE), "Preparing cues for search", "batch"):
            self._check()
            with self._library.reading() as database:
                thumbnails = dict(database.execute(f"SELECT cue, thumbnail {lacking} LIMIT ?", (_EMBEDDED_AT_ONCE,)))
            if not thumbnails:
                return
            pictures = [np.asarray(Image.open(io.BytesIO(one))) for one in thumbnails.values()]
            rows = zip(map(packed, self._looks.of_pictures(pictures)), thumbnails, thumbnails.values(), strict=True)
            with self._library.writing() as database:  # meanwhile, another cue may have taken the same id
                database.executemany("UPDATE pictures SET embedding = ? WHERE cue = ? AND thumbnail = ?", rows)
                index.index_cues(database, list(thumbnails))


def _candidates(database: Database, likeness: Likeness, words: list[str]) -> list[_Candidate]:
    """Best first."""
    worded = index.with_all_words(database, needed_words(words))
    cues, embeddings, commonness = index.read_embeddings(
        database, sorted({*index.nearest(database, likeness), *worded})
    )
    scores = likeness.scores(embeddings, commonness).tolist()
    by_looks = sorted(map(_Candidate, scores, likeness.evidence(embeddings).tolist(), cues), reverse=True)
    kept = {cue: _Candidate(0, 0, cue) for cue in worded}
    kept |= {one.cue: one for place, one in enumerate(by_looks) if place < _READ_FOR_WORDS or one.cue in worded}
    texts = index.words_of(database, list(kept))
    return sorted((_with_words(kept[cue], texts[cue], words) for cue in texts), key=lambda one: (-one.score, one.cue))


def _with_words(candidate: _Candidate, texts: index.Words, words: list[str]) -> _Candidate:
    said, written, named = ({word for word in words if stems(word) in stems(text)} for text in texts)
    needed = set(needed_words(words))
    had = said | written | named
    if not had & needed:
        return candidate
    score = candidate.score + (_SAID * len(said) + _WRITTEN * len(written) + _IN_NAME * len(named)) / len(words)
    if needed <= had and needed & (written | named):
        score += _ALL_WITH_A_PERSONS
    evidence = candidate.evidence + _EVIDENCE_OF_WORDS * len(said | written) / len(words)
    return _Candidate(score, evidence, candidate.cue, True, needed <= had)


def _fitting(candidates: list[_Candidate], likeness: Likeness) -> list[_Candidate]:
    best = max((one.evidence for one in candidates[:_JUDGED]), default=0)
    least = likeness.least_evidence(best)
    return [one for one in candidates if one.has_all_words or min(best, one.evidence) >= least]
