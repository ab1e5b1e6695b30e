"""Brings a library up to date with some videos, and gives their cues."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from abivirnet.base.messages import AbivirnetError, log, progress
from abivirnet.inference.whole_video import Incomplete
from abivirnet.inference.workers import in_order
from abivirnet.library.cues import read_cues
from abivirnet.library.database import Library
from abivirnet.library.videos import File, add_video, find_video, look_at, note_files, stamp_of
from abivirnet.report.cues import Cue, Described


class Describer(NamedTuple):
    identity: str
    describe: Callable[[Sequence[Path]], Iterator[tuple[int, list[Cue] | AbivirnetError]]]  # in any order


def look_at_all(
    library: Library, names: Mapping[Path, PurePath], folders: Sequence[Path], content_key: Callable[[Path], str]
) -> dict[Path, File]:
    """Notes what has moved, and what has left the folders. One that cannot be read is left for decoding to explain."""
    files = {}
    for video, name in progress(names.items(), "Looking for changes", "video"):
        with suppress(OSError):
            if video.is_file():
                files[video] = look_at(library, video, name, content_key)
    note_files(library, list(files.values()), folders)
    return files


def describe_into(
    library: Library, videos: Sequence[Path], files: Mapping[Path, File], describer: Describer, counts: bool
) -> Described:
    """Yields in order. Each video is saved as soon as it is done, and is not done again."""
    with library.reading() as database:
        known = {video: find_video(database, file.key) for video, file in files.items()}
    done = {video for video, found in known.items() if found and found.captioner == describer.identity}
    to_do = [video for video in videos if video not in done]
    results = describer.describe(to_do)
    if counts:
        log.info(f"{len(done):,} video(s) already described, {len(to_do):,} to do.")
        if again := sum(bool(known.get(video)) for video in to_do):
            log.info(f"{again:,} of those had another model, flags or release. Their corrections are kept.")
        results = iter(progress(results, "Videos", "video", len(to_do)))

    def saved(video: Path, cues: list[Cue] | AbivirnetError) -> list[Cue] | AbivirnetError:
        if isinstance(cues, AbivirnetError):
            return cues
        if not (video in files and video.is_file() and stamp_of(video) == files[video].stamp):
            log.warning(f"{video} changed during this command, so it is not in the library yet. Describe it again.")
            return cues
        return add_video(library, files[video], "" if isinstance(cues, Incomplete) else describer.identity, cues)

    with closing(in_order((index, saved(to_do[index], cues)) for index, cues in results)) as new:
        for video in videos:
            cues = _stored(library, files[video]) if video in done else next(new)
            if isinstance(cues, AbivirnetError):
                log.error(f"{cues} Skipped.")
            else:
                yield os.fspath(video), cues


def _stored(library: Library, file: File) -> list[Cue] | AbivirnetError:
    with library.reading() as database:
        if video := find_video(database, file.key):
            return read_cues(database, video.id)
    return AbivirnetError(f"{file.path} was removed from the library meanwhile. Run this again.")
