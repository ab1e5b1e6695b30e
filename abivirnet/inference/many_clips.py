"""Captions many clips in order, in this process or on workers."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from abivirnet.base.files import PathLike, as_list, place_of
from abivirnet.base.messages import AbivirnetError, log, progress
from abivirnet.base.outputs import check_replaceable
from abivirnet.data.clip_ids import list_clips
from abivirnet.inference.clip_caption import ClipCaption, ClipCaptioner
from abivirnet.inference.trained_captioner import CLIPS_PER_SEARCH
from abivirnet.inference.workers import in_order, spread
from abivirnet.report.attention import check_picture, save_explanations
from abivirnet.video.clip import Clip


def caption_files(
    load: Callable[[], ClipCaptioner],
    files: Sequence[str],
    scheduler: str | None = None,
    explain: PathLike | None = None,
    overwrite: bool = False,
    measured: bool = False,
) -> Iterator[tuple[str, ClipCaption]]:
    """Yields each file with its captions, from the captioner that `load` gives here or on each worker."""
    if explain:
        check_picture(Path(explain), len(files))
        check_replaceable(Path(explain), overwrite)

    def caption_some(captioner: ClipCaptioner, files: Iterable[str]) -> Iterator[ClipCaption | AbivirnetError]:
        clips = [(Clip(Path(file)), captioner.num_frames) for file in files]
        return captioner.caption_clips(clips, bool(explain), measured)

    results = in_order(spread(load, caption_some, files, scheduler, CLIPS_PER_SEARCH))
    explanations = []
    for video, found in progress(zip(files, results, strict=True), "Captioning", "clip", len(files)):
        if isinstance(found, AbivirnetError):
            log.error(f"{found} Skipped.")
            continue
        yield video, found
        if explain:
            explanations.append(found.explanation(video))
    if explain and explanations:
        save_explanations(explanations, Path(explain), overwrite)
        log.info(f"Drew the attention in {explain}.")


def find_clips(videos: PathLike | Iterable[PathLike]) -> list[str]:
    """These files, and the clips in these folders, each once."""
    files: list[PathLike] = []
    for video in as_list(videos):
        if not isinstance(video, (str, os.PathLike)):
            raise AbivirnetError("Several videos must be given as paths. `caption` takes one that is in memory.")
        try:
            files += list_clips(Path(video)) if Path(video).is_dir() else [video]
        except AbivirnetError as error:
            log.error(f"{error} Skipped.")
    by_place: dict[Path, str] = {}
    for file in files:
        by_place.setdefault(place_of(Path(file)), os.fspath(file))
    return list(by_place.values())
