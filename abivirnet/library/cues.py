"""A video's cues in the database. A cue is known by the times that the model gave it."""

import base64
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from abivirnet.library.database import Database
from abivirnet.library.index import index_cues
from abivirnet.report.cues import Correction, Cue
from abivirnet.report.pages import JPEG_URL

COLUMNS = "start, end, text, confidence, correction"
WITH_PICTURES = f"{COLUMNS}, embedding, thumbnail"

_SHORTEST_REST = 0.5  # seconds that must be left of a model's cue, beside a corrected one


def cue_of(row: Sequence[Any]) -> Cue:
    """From `COLUMNS` or `WITH_PICTURES`."""
    start, end, text, confidence, correction, *pictures = row
    embedding, thumbnail = pictures or (None, None)
    return Cue(
        start,
        end,
        text,
        confidence,
        thumbnail=JPEG_URL + base64.b64encode(thumbnail).decode() if thumbnail else "",
        embedding=embedding or b"",
        correction=Correction(**json.loads(correction)) if correction else None,
    )


def read_cues(database: Database, video: int, pictures: bool = True) -> list[Cue]:
    source = f"{WITH_PICTURES} FROM cues JOIN pictures ON cue = id" if pictures else f"{COLUMNS} FROM cues"
    return list(map(cue_of, database.execute(f"SELECT {source} WHERE video = ? ORDER BY shown_start", (video,))))


def find_cue(database: Database, video: int, start: float, end: float) -> Cue | None:
    query = f"SELECT {COLUMNS} FROM cues WHERE video = ? AND start = ? AND end = ?"
    return next(map(cue_of, database.execute(query, (video, start, end))), None)


def describe_anew(database: Database, video: int, described: Sequence[Cue]) -> None:
    """Corrected cues keep their times, and the model's new ones fill the rest."""
    corrected = [cue for cue in read_cues(database, video) if cue.correction]
    refreshed = [_with_sentence_of(described, cue) for cue in corrected]
    _replace_all(database, video, [*refreshed, *_around(corrected, described)])


def write_correction(database: Database, video: int, cue: Cue) -> None:
    """`cue` may be one that the video does not have, since another model has cut it differently."""
    query = "UPDATE cues SET correction = ? WHERE video = ? AND start = ? AND end = ? RETURNING id"
    if changed := database.execute(query, (_as_json(cue.correction), video, cue.start, cue.end)).get:
        index_cues(database, [changed])
        return
    cues = read_cues(database, video)
    if nearest := _most_overlapping(cues, cue):
        cue = replace(cue, thumbnail=nearest.thumbnail, embedding=nearest.embedding)
    corrected = [one for one in cues if one.correction]
    others = [one for one in cues if not one.correction]
    _replace_all(database, video, [cue, *corrected, *_around([cue], others)])


def _with_sentence_of(described: Sequence[Cue], cue: Cue) -> Cue:
    new = _most_overlapping(described, cue)
    return replace(cue, text=new.text, confidence=new.confidence) if new else cue


def _most_overlapping(cues: Iterable[Cue], cue: Cue) -> Cue | None:
    def overlap(other: Cue) -> float:
        return min(cue.end, other.end) - max(cue.start, other.start)

    return max((other for other in cues if overlap(other) > 0), key=overlap, default=None)


def _around(kept: Sequence[Cue], cues: Iterable[Cue]) -> Iterator[Cue]:
    """What is left of the cues, outside the times of those that are kept."""
    spans = sorted((cue.start, cue.end) for cue in kept)
    for cue in cues:
        covering = [(start, end) for start, end in spans if start < cue.end and end > cue.start]
        if not covering:
            yield cue
            continue
        reached = cue.start
        for start, end in [*covering, (cue.end, cue.end)]:
            if start - reached >= _SHORTEST_REST:
                yield replace(cue, start=reached, end=start)
            reached = max(reached, end)


def _replace_all(database: Database, video: int, cues: Sequence[Cue]) -> None:
    database.execute("DELETE FROM cues WHERE video = ?", (video,))
    added = []
    for cue in cues:
        values = video, cue.start, cue.end, cue.text, cue.confidence, _as_json(cue.correction)
        database.execute(f"INSERT INTO cues (video, {COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)", values)
        added.append(database.last_insert_rowid())
        thumbnail = base64.b64decode(cue.thumbnail.removeprefix(JPEG_URL))
        database.execute("INSERT INTO pictures VALUES (?, ?, ?)", (added[-1], cue.embedding or None, thumbnail or None))
    database.execute("UPDATE videos SET cue_count = ? WHERE id = ?", (len(cues), video))
    index_cues(database, added)


def _as_json(correction: Correction | None) -> str | None:
    return json.dumps(asdict(correction)) if correction else None
