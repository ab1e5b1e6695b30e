"""A library's cues a page at a time. The first page costs the same however many there are."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from abivirnet.library.corrections import corrected_videos
from abivirnet.library.cues import WITH_PICTURES, cue_of, read_cues
from abivirnet.library.database import Database
from abivirnet.library.videos import VIDEO_COLUMNS, Video, select_videos
from abivirnet.report.cues import Cue, corrected

Order = Literal["time", "doubt"]

# CROSS JOIN makes SQLite start from the table whose index has the order.
_IN_ORDER: dict[Order, str] = {
    "time": "videos CROSS JOIN cues ON video = videos.id WHERE NOT is_gone ORDER BY name, shown_start, cues.id",
    "doubt": "cues CROSS JOIN videos ON video = videos.id WHERE NOT is_gone ORDER BY sureness, cues.id",
}


class Moment(NamedTuple):
    video: Video
    cue: Cue


def count_videos_and_cues(database: Database) -> tuple[int, int]:
    return database.execute("SELECT count(*), coalesce(sum(cue_count), 0) FROM videos WHERE NOT is_gone").get


def list_cues(database: Database, order: Order, skipped: int, count: int) -> list[Moment]:
    rows = database.execute(f"SELECT cues.id FROM {_IN_ORDER[order]} LIMIT ? OFFSET ?", (count, skipped))
    return list(read_moments(database, [cue for (cue,) in rows]))


def read_moments(database: Database, cues: Iterable[int]) -> Iterator[Moment]:
    tables = "cues JOIN videos ON video = videos.id JOIN pictures ON cue = cues.id"
    for cue in cues:
        row = database.execute(f"SELECT {VIDEO_COLUMNS}, {WITH_PICTURES} FROM {tables} WHERE cues.id = ?", (cue,)).get
        yield Moment(Video.of(database, row), cue_of(row[len(Video._fields) :]))


def count_cues_before(database: Database, video: Video) -> int:
    """In the order of time."""
    query = "SELECT coalesce(sum(cue_count), 0) FROM videos WHERE NOT is_gone AND name < ?"
    return database.execute(query, (video.name,)).get


def count_checked(database: Database) -> int:
    return database.execute(
        """SELECT count(*) FROM cues INDEXED BY corrected_cues CROSS JOIN videos ON video = videos.id
        WHERE correction IS NOT NULL AND NOT is_gone AND correction ->> 'checked' AND NOT correction ->> 'deleted'"""
    ).get


def captioned_videos(database: Database, only_checked: bool) -> Iterator[tuple[Video, list[Cue]]]:
    """Each video that is there, with its cues as corrected."""
    videos = corrected_videos(database, "NOT is_gone") if only_checked else select_videos(database, "NOT is_gone")
    for video in videos:
        cues = read_cues(database, video.id, pictures=False)
        yield video, corrected(cue for cue in cues if not only_checked or (cue.correction and cue.correction.checked))
