"""`abivirnet describe`: timed sentences for whole videos."""

import math
import os
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from abivirnet.base.files import PathLike, as_list, place_of
from abivirnet.base.messages import AbivirnetError, log, progress
from abivirnet.base.options import given
from abivirnet.data.clip_ids import list_files
from abivirnet.data.features.identity import content_key, frames_key
from abivirnet.inference.clip_caption import check_min_confidence
from abivirnet.inference.description_cache import cache_file, read_cues, write_cues
from abivirnet.inference.identity import captioner_identity
from abivirnet.inference.trained_models import BUNDLED, Models
from abivirnet.inference.video_captioner import CaptionerKeywords, captioner_loader
from abivirnet.inference.whole_video import Incomplete, describe_videos
from abivirnet.inference.workers import in_order, spread
from abivirnet.report.collection import PageOptions
from abivirnet.report.cues import Cue, Described
from abivirnet.report.description_formats import description_format, save_descriptions
from abivirnet.video.container import VIDEO_EXTENSIONS


class DescribeKeywords(CaptionerKeywords, total=False):
    format: str | None
    frames_per_second: float | None
    cache: PathLike
    scheduler: str | None
    min_confidence: float | None
    playable_copies: bool
    overwrite: bool


def describe(
    videos: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    model: Models = BUNDLED,
    **options: Unpack[DescribeKeywords],
) -> dict[str, list[Cue]]:
    """Each video's cues, with `start`, `end`, `text` and `confidence`. They are also written to `output`, if given.

    The keywords are the command's flags: `format`, `frames_per_second`, `cache`, `scheduler`, `min_confidence`,
    `playable_copies`, `overwrite`, and those of `VideoCaptioner`. A video that cannot be read is logged as an error
    and left out.
    """
    found: dict[str, list[Cue]] = {}
    if output is None:
        options["format"] = "jsonl"  # which holds any number of videos
    list(run_describe(videos, output, model, found, **options))
    return found


def run_describe(
    videos: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    model: Models = BUNDLED,
    kept: dict[str, list[Cue]] | None = None,
    *,
    format: str | None = None,
    frames_per_second: float | None = None,
    cache: PathLike = "cache",
    scheduler: str | None = None,
    min_confidence: float | None = None,
    playable_copies: bool = True,
    overwrite: bool = False,
    **options: Unpack[CaptionerKeywords],
) -> Iterable[str]:
    """Writes `output`, or else gives the lines to print. A video's cues stay in memory only if they are `kept`."""
    files, is_collection = _find(videos)
    described = _describe_all(files, is_collection, model, frames_per_second, cache, scheduler, given(options))
    described = _marked(described, min_confidence)
    if kept is not None:
        described = ((video, kept.setdefault(video, cues)) for video, cues in described)
    page = _page_options(playable_copies and output is not None, is_collection, cache)
    if output is None:
        chosen = description_format(format or ("jsonl" if is_collection else "vtt"), len(files))
        return chosen.lines(described, Path(), page)
    save_descriptions(described, files, output, format, page, overwrite)
    return ()


def _page_options(playable_copies: bool, is_collection: bool, cache: PathLike) -> PageOptions:
    """A lone video leaves nothing in the cache."""
    return PageOptions(playable_copies, partial(content_key, cache=Path(cache)) if is_collection else frames_key)


def _marked(described: Described, limit: float | None) -> Described:
    check_min_confidence(limit)
    if limit is None:
        return described
    return ((video, [replace(cue, doubtful=cue.confidence < limit) for cue in cues]) for video, cues in described)


def _find(videos: PathLike | Iterable[PathLike]) -> tuple[dict[Path, Path], bool]:
    """Each video with its path within the folder that it was found in, and whether they are a collection."""
    paths = list(map(Path, as_list(videos)))
    files = {}
    for path in paths:
        if not path.is_dir():
            files[path] = Path(path.name)
        elif inside := list_files(path, VIDEO_EXTENSIONS):
            files |= {video: video.relative_to(path) for video in inside}
        else:
            log.error(f"{path} holds no video. Check the path. Skipped.")
    once = {place_of(video): video for video in reversed(files)}
    files = {video: name for video, name in files.items() if once[place_of(video)] == video}
    return files, len(files) > 1 or any(map(Path.is_dir, paths))


def _describe_all(
    files: Iterable[Path],
    is_collection: bool,
    model: Models,
    frames_per_second: float | None,
    cache: PathLike,
    scheduler: str | None,
    options: Mapping[str, Any],
) -> Described:
    """Yields in order. A collection's videos are each stored as soon as they are done, and not done again."""
    if frames_per_second is not None and not 0 < frames_per_second < math.inf:
        raise AbivirnetError(f"The frames per second cannot be {frames_per_second:g}. Give a number above 0.")
    if frames_per_second:
        options = {**options, "all_frames": True}
    load = captioner_loader(model, options)
    identity = captioner_identity(model, options, frames_per_second) if is_collection else ""
    stored = {video: cache_file(Path(cache), identity, video) for video in files if is_collection and video.is_file()}
    done = {video for video, path in stored.items() if read_cues(path) is not None}
    to_do = [video for video in files if video not in done]
    describe_some = partial(describe_videos, frames_per_second=frames_per_second)
    results = spread(load, describe_some, to_do, scheduler)
    if is_collection:
        log.info(f"{len(done):,} video(s) already described, {len(to_do):,} to do.")
        results = iter(progress(results, "Videos", "video", len(to_do)))

    def remembered(index: int, cues: list[Cue] | AbivirnetError) -> tuple[int, list[Cue] | AbivirnetError]:
        if to_do[index] in stored and not isinstance(cues, (AbivirnetError, Incomplete)):
            write_cues(stored[to_do[index]], cues)
        return index, cues

    with closing(in_order(remembered(*result) for result in results)) as new:
        for video in files:
            cues = (read_cues(stored[video]) or []) if video in done else next(new)
            if isinstance(cues, AbivirnetError):
                log.error(f"{cues} Skipped.")
            else:
                yield os.fspath(video), cues
