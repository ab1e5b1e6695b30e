"""Corrections on their way into and out of a library. One is never saved over another that its author had not seen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from abivirnet.base.files import PathLike
from abivirnet.data.features.identity import frames_key
from abivirnet.library.cues import find_cue, find_rival, read_cues, write_correction
from abivirnet.library.database import Database, Library, is_library, library_folder
from abivirnet.library.videos import Video, find_video, select_videos
from abivirnet.migration.pages import uploaded_size
from abivirnet.report.corrections_file import CorrectedCue, Original
from abivirnet.report.cues import Correction, Cue

Outcome = Literal["saved", "shortened", "known", "conflict", "no video", "past the end"]


class Verdict(NamedTuple):
    outcome: Outcome
    correction: Correction | None = None  # that the cue now has


def all_corrections(database: Database) -> Iterator[CorrectedCue]:
    """Also those of videos that are gone."""
    for video in corrected_videos(database):
        for cue in read_cues(database, video.id, pictures=False):
            if cue.correction:
                original = Original(cue.start, cue.end, cue.text, cue.confidence)
                yield CorrectedCue(video.name, video.key, original, cue.correction)


def corrected_cues_of(path: Path, library: PathLike | None) -> list[Cue]:
    """None if the video is not in the library, or if there is no default library yet."""
    if not (library or is_library(library_folder(None))):
        return []
    with Library.open(library).reading() as database:
        video = find_video(database, frames_key(path))
        return [cue for cue in read_cues(database, video.id, pictures=False) if cue.is_corrected] if video else []


def corrected_videos(database: Database, condition: str = "TRUE") -> Iterator[Video]:
    return select_videos(database, f"id IN (SELECT video FROM cues WHERE correction IS NOT NULL) AND {condition}")


def apply_correction(database: Database, given: CorrectedCue, overwrite: bool = False) -> Verdict:
    if not (video := _video_of(database, given)):
        return Verdict("no video")
    cue = Cue(*given.original, correction=given.correction)
    same = find_cue(database, video.id, cue.start, cue.end)
    rival = None if same else find_rival(database, video.id, cue)
    stored = held.correction if (held := same or rival) else None
    if stored and _has_seen(stored, given.correction, video.seconds):
        return Verdict("known", stored)
    correction = _within(given.correction, video.seconds)
    if correction.start >= correction.end:
        return Verdict("past the end", stored)
    if stored:
        is_later = stored.saved[-1] in correction.saved[:-1]
        if not (is_later or overwrite or _say_the_same(stored, correction)):
            return Verdict("conflict", stored)
        correction = replace(correction, saved=_joined(stored.saved, correction.saved))
    write_correction(database, video.id, replace(cue, correction=correction), rival)
    return Verdict("saved" if correction.end == given.correction.end else "shortened", correction)


def _has_seen(stored: Correction, given: Correction, seconds: float) -> bool:
    """Two people may save in the same millisecond, so the newest time alone does not tell."""
    if given.saved[-1] == stored.saved[-1]:
        return _say_the_same(stored, _within(given, seconds))
    return given.saved[-1] in stored.saved


def _within(correction: Correction, seconds: float) -> Correction:
    return replace(correction, end=min(correction.end, seconds))


def _say_the_same(one: Correction, other: Correction) -> bool:
    return replace(one, saved=other.saved) == other


def _joined(earlier: Sequence[str], later: Sequence[str]) -> list[str]:
    return [*(time for time in earlier if time not in later), *later]


def _video_of(database: Database, given: CorrectedCue) -> Video | None:
    """A page knows only the first digits of a key."""
    if size := uploaded_size(given.key):
        candidates = select_videos(database, "id IN (SELECT video FROM files WHERE stamp GLOB ?)", f"{size}-*")
        return next((video for video in candidates if video.path.name == given.video), None)
    videos = list(select_videos(database, "key >= ?1 AND key < ?1 || '~'", given.key))
    if len(videos) > 1:  # an edit to uncompressed video may leave those digits as they were
        videos = [video for video in videos if video.key == given.key]
    return videos[0] if videos else None
