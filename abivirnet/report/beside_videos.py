"""A text file beside each video, as trainers of video generators expect."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from abivirnet.base.files import unless_read_only
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.base.outputs import Receipt, add_receipt, file_hash, is_replaceable, read_receipts, write_output
from abivirnet.report.origins import Origin, Standing
from abivirnet.video.container import VIDEO_EXTENSIONS

_NO_FILE = "none"  # in a receipt, in place of the hash of what was written


def file_beside(video: Path) -> Path:
    return video.absolute().with_name(f"{video.resolve().name}.txt") if video.is_dir() else video.with_suffix(".txt")


def lacking_a_file(origins: Sequence[Origin], overwrite: bool) -> list[Origin]:
    """Those whose file is missing or outdated. It names again those that were left without one on purpose."""
    shared = _sharing_a_file([origin.video for origin in origins])
    standings = {origin: _standing(origin, overwrite) for origin in origins if origin.video not in shared}
    current = [origin for origin, standing in standings.items() if standing is Standing.CURRENT]
    withheld = {origin: receipt for origin in current if (receipt := _withholding(file_beside(origin.video)))}
    for origin, receipt in withheld.items():
        _report_withheld(origin, receipt["withheld"])
    counts = Counter(standings.values())
    without = f"{len(withheld):,} get none, " if withheld else ""
    log.info(
        f"{len(current) - len(withheld):,} video(s) already have a .txt file, "
        f"{counts[Standing.USERS]:,} have one that you wrote or edited, {without}{counts[Standing.DUE]:,} to do."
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


def withhold(origin: Origin, reason: str) -> None:
    """Leaves the video with no file of ours. A receipt says why, so that it is not captioned again in vain."""
    path = file_beside(origin.video)
    try:
        if not is_replaceable(path):
            log.warning(f"{origin.video} is {reason}, so your {path.name} stays.")
            return
        path.unlink(missing_ok=True)
        _report_withheld(origin, reason)
        with unless_read_only():
            add_receipt(path, {"written": _NO_FILE, "withheld": reason, **origin.receipt()})
    except OSError as error:
        log.error(f"{origin.video} is {reason}, and {path} could not be withdrawn: {error.strerror}. Skipped.")


def _report_withheld(origin: Origin, reason: str) -> None:
    log.warning(f"{origin.video} is {reason}, so it has no .txt file.")


def _withholding(path: Path) -> Receipt | None:
    return next((receipt for receipt in read_receipts(path)[-1:] if "withheld" in receipt), None)


def _standing(origin: Origin, overwrite: bool) -> Standing:
    path = file_beside(origin.video)
    if overwrite:
        return Standing.DUE
    withheld = _withholding(path)
    if os.path.lexists(path):  # one that was withdrawn and is back is the user's choice
        return origin.standing(str(path), file_hash(path), [withheld] if withheld else read_receipts(path))
    return origin.standing(str(path), _NO_FILE, [withheld]) if withheld else Standing.DUE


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
