"""Narrows a library down to the cues that are worth scoring: by their embeddings' signs, and by their words."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from abivirnet.library.database import Database
from abivirnet.library.likeness import Likeness, centred, commonness
from abivirnet.library.signs import query_signs, signs_of
from abivirnet.library.words import searchable, searchable_name
from abivirnet.report.cues import caption_and_text
from abivirnet.report.embeddings import unpacked

_CANDIDATES = 6000
_CANDIDATES_BY_WORDS = 1000
_LISTED = "(SELECT value FROM json_each(?))"


class Words(NamedTuple):
    said: str  # by the model, unless a person has saved the cue
    written: str  # by that person, or on the screen
    name: str


def words_of(database: Database, cues: Sequence[int]) -> dict[int, Words]:
    """Of those that can be found, which are not deleted and whose video is there."""
    rows = database.execute(
        f"""SELECT cues.id, name, correction ->> 'checked', text, correction ->> 'text'
        FROM cues JOIN videos ON video = videos.id
        WHERE cues.id IN {_LISTED} AND NOT is_gone AND correction ->> 'deleted' IS NOT 1""",
        (json.dumps(cues),),
    )
    found = {}
    for cue, name, is_checked, said, written in rows:
        said, written = ("", written) if is_checked else caption_and_text(said)
        found[cue] = Words(searchable(said), searchable(written), searchable_name(name))
    return found


def index_cues(database: Database, cues: Sequence[int]) -> None:
    """After any change to them or to their video."""
    database.executemany("DELETE FROM signs WHERE cue = ?", zip(cues))
    database.executemany("DELETE FROM words WHERE rowid = ?", zip(cues))
    findable = words_of(database, cues)
    rows = [(cue, *words) for cue, words in findable.items()]
    database.executemany("INSERT INTO words (rowid, said, written, name) VALUES (?, ?, ?, ?)", rows)
    query = f"SELECT cue, embedding FROM pictures WHERE cue IN {_LISTED} AND embedding IS NOT NULL"
    if embedded := dict(database.execute(query, (json.dumps(list(findable)),))):
        embeddings = unpacked(list(embedded.values()))
        signs = zip(embedded, commonness(embeddings).tolist(), map(signs_of, centred(embeddings)), strict=True)
        database.executemany("INSERT INTO signs VALUES (?, ?, ?)", signs)


def nearest(database: Database, likeness: Likeness) -> list[int]:
    """The number of signs that differ tells the cosine, roughly."""
    signs, cosine_a_sign = query_signs(likeness.direction)
    rows = database.execute(
        "SELECT cue FROM signs ORDER BY vec_distance_hamming(vec_bit(bits), vec_bit(?)) + ? * commonness LIMIT ?",
        (signs, likeness.commonness_weight / cosine_a_sign, _CANDIDATES),
    )
    return [cue for (cue,) in rows]


def with_all_words(database: Database, words: Sequence[str]) -> set[int]:
    """Where there are too many, those that have some from a person or a name are not crowded out."""
    phrases = ['"' + word.replace('"', '""') + '"' for word in words]
    everything = " AND ".join(phrases)
    searches = [
        everything,
        *(f"{everything} AND {column} : ({' OR '.join(phrases)})" for column in ("written", "name")),
    ]
    query = "SELECT rowid FROM words WHERE words MATCH ? LIMIT ?"
    return {cue for search in searches if words for (cue,) in database.execute(query, (search, _CANDIDATES_BY_WORDS))}


def read_embeddings(database: Database, cues: Sequence[int]) -> tuple[list[int], np.ndarray, np.ndarray]:
    """Those of the cues that have one, with their embeddings and their commonness."""
    query = f"SELECT cue, embedding, commonness FROM signs JOIN pictures USING (cue) WHERE cue IN {_LISTED}"
    rows = list(database.execute(query, (json.dumps(cues),)))
    return [row[0] for row in rows], unpacked([row[1] for row in rows]), np.array([row[2] for row in rows], "float32")
