"""A video's cues in the database. A cue is known by the times that the model gave it."""

import base64
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from abivirnet.library.database import Database
from abivirnet.library.index import index_cues
from abivirnet.report.cues import Correction, Cue, corrected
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


def find_rival(database: Database, video: int, cue: Cue) -> Cue | None:
    """The corrected cue that is of mostly the same moment, though another model gave it other times."""
    query = f"SELECT {COLUMNS} FROM cues WHERE video = ? AND correction IS NOT NULL"
    ours = _as_shown(cue)
    for other in map(cue_of, database.execute(query, (video,))):
        theirs = _as_shown(other)
        if other.is_corrected and 2 * _overlap(ours, theirs) > min(one.end - one.start for one in (ours, theirs)):
            return other
    return None


def describe_anew(database: Database, video: int, described: Sequence[Cue]) -> None:
    """Corrected cues keep their times, and the model's new ones fill the rest."""
    earlier = read_cues(database, video)
    kept = [_with_sentence_of(described, cue) for cue in earlier if cue.is_corrected]
    fresh = list(_around(kept, described))
    for undone in (cue for cue in earlier if cue.correction and not cue.is_corrected):
        if heir := _most_overlapping((cue for cue in fresh if not cue.correction), undone):
            fresh[fresh.index(heir)] = replace(heir, correction=undone.correction)
    _replace(database, video, earlier, [*kept, *fresh])


def with_corrections(kept: Sequence[Cue], described: Iterable[Cue]) -> list[Cue]:
    """People's cues, and what is left of the model's around them."""
    return corrected([*kept, *_around(kept, described)])


def write_correction(database: Database, video: int, cue: Cue, rival: Cue | None = None) -> None:
    """`cue` may be one that the video does not have, since another model has cut it differently."""
    query = "UPDATE cues SET correction = ? WHERE video = ? AND start = ? AND end = ? RETURNING id"
    if changed := database.execute(query, (_as_json(cue.correction), video, cue.start, cue.end)).get:
        index_cues(database, [changed])
        return
    query = f"SELECT {WITH_PICTURES} FROM cues JOIN pictures ON cue = id WHERE video = ? AND start < ? AND end > ?"
    touched = list(map(cue_of, database.execute(query, (video, cue.end, cue.start))))
    if nearest := _most_overlapping(touched, cue):
        cue = replace(cue, thumbnail=nearest.thumbnail, embedding=nearest.embedding)
    yielding = [one for one in touched if not one.correction]
    _replace(database, video, [*yielding, rival] if rival else yielding, [cue, *_around([cue], yielding)])


def _as_shown(cue: Cue) -> Cue:
    fix = cue.correction
    return replace(cue, start=fix.start, end=fix.end) if fix and fix.checked else cue


def _with_sentence_of(described: Sequence[Cue], cue: Cue) -> Cue:
    new = _most_overlapping(described, cue)
    return replace(cue, text=new.text, confidence=new.confidence) if new else cue


def _overlap(one: Cue, other: Cue) -> float:
    return min(one.end, other.end) - max(one.start, other.start)


def _most_overlapping(cues: Iterable[Cue], cue: Cue) -> Cue | None:
    return max((other for other in cues if _overlap(cue, other) > 0), key=partial(_overlap, cue), default=None)


def _occupied(cue: Cue) -> list[Cue]:
    """One that was deleted, or moved right away, also keeps its first times. Those identify it."""
    shown = _as_shown(cue)
    is_deleted = cue.correction and cue.correction.deleted
    return [shown, cue] if is_deleted or _overlap(shown, cue) <= 0 else [shown]


def _around(kept: Sequence[Cue], cues: Iterable[Cue]) -> Iterator[Cue]:
    """What is left of the cues, outside the times of those that are kept."""
    spans = sorted((one.start, one.end) for cue in kept for one in _occupied(cue))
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


def _replace(database: Database, video: int, old: Sequence[Cue], cues: Sequence[Cue]) -> None:
    times = [(video, cue.start, cue.end) for cue in old]
    database.executemany("DELETE FROM cues WHERE video = ? AND start = ? AND end = ?", times)
    added = []
    for cue in cues:
        values = video, cue.start, cue.end, cue.text, cue.confidence, _as_json(cue.correction)
        database.execute(f"INSERT INTO cues (video, {COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)", values)
        added.append(database.last_insert_rowid())
        thumbnail = base64.b64decode(cue.thumbnail.removeprefix(JPEG_URL))
        database.execute("INSERT INTO pictures VALUES (?, ?, ?)", (added[-1], cue.embedding or None, thumbnail or None))
    database.execute("UPDATE videos SET cue_count = cue_count + ? WHERE id = ?", (len(cues) - len(old), video))
    index_cues(database, added)


def _as_json(correction: Correction | None) -> str | None:
    return json.dumps(asdict(correction)) if correction else None
