"""A text file beside each video, as trainers of video generators expect."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from abivirnet._messages import AbivirnetError, log
from abivirnet._outputs import file_hash, read_receipts, write_output
from abivirnet.report.origins import Origin, Standing
from abivirnet.video.container import VIDEO_EXTENSIONS


def file_beside(video: Path) -> Path:
    return video.absolute().with_name(f"{video.resolve().name}.txt") if video.is_dir() else video.with_suffix(".txt")


def lacking_a_file(origins: Sequence[Origin], overwrite: bool) -> list[Origin]:
    """Those whose file is missing or outdated."""
    shared = _sharing_a_file([origin.video for origin in origins])
    standings = {origin: _standing(origin, overwrite) for origin in origins if origin.video not in shared}
    counts = {standing: list(standings.values()).count(standing) for standing in Standing}
    log.info(
        f"{counts[Standing.CURRENT]:,} video(s) already have a .txt file, {counts[Standing.USERS]:,} have one of "
        f"yours, {counts[Standing.DUE]:,} to do."
    )
    return [origin for origin, standing in standings.items() if standing is Standing.DUE]


def write_beside(origin: Origin, captions: Sequence[str], overwrite: bool) -> Path | None:
    """Returns the file, unless it could not be written."""
    path = file_beside(origin.video)
    try:
        write_output(path, "".join(f"{caption}\n" for caption in captions), overwrite, origin.receipt())
    except OSError as error:
        log.error(f"Cannot write {path}: {error.strerror}. Skipped.")
    except AbivirnetError as error:
        log.error(f"{error} Skipped.")
    else:
        return path
    return None


def _standing(origin: Origin, overwrite: bool) -> Standing:
    path = file_beside(origin.video)
    if overwrite or not os.path.lexists(path):
        return Standing.DUE
    return origin.standing(str(path), file_hash(path), read_receipts(path))


def _sharing_a_file(videos: Sequence[Path]) -> set[Path]:
    """Reports those with a namesake, named or not, which a trainer would pair with the same caption."""
    neighbours = (path for folder in {video.parent for video in videos} for path in folder.glob("*"))
    owners: defaultdict[Path, dict[str, Path]] = defaultdict(dict)
    for video in (*(path for path in neighbours if path.suffix.lower() in VIDEO_EXTENSIONS), *videos):
        owners[file_beside(video).absolute()][video.name] = video
    shared = set()
    for video in videos:
        namesakes = owners[file_beside(video).absolute()]
        if len(namesakes) > 1:
            other = min(namesakes.keys() - {video.name})
            log.error(f"{video} and {other} would share {file_beside(video).name}. Rename one of them. Skipped.")
            shared.add(video)
    return shared
