"""`abivirnet describe`: timed sentences for whole videos."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Unpack

from abivirnet.base.files import PathLike, as_list, place_of
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.base.options import given
from abivirnet.data.clip_ids import list_files
from abivirnet.data.features.identity import content_key, frames_key
from abivirnet.inference.clip_caption import check_min_confidence
from abivirnet.inference.identity import captioner_identity
from abivirnet.inference.trained_models import BUNDLED, Models
from abivirnet.inference.video_captioner import CaptionerKeywords, captioner_loader
from abivirnet.inference.whole_video import Describe, describe_video, describe_videos
from abivirnet.inference.workers import spread
from abivirnet.library.database import Library
from abivirnet.library.describing import Describer, describe_into, look_at_all
from abivirnet.library.uploads import remove_gone_videos
from abivirnet.library.videos import File
from abivirnet.report.collection import PageOptions
from abivirnet.report.cues import Cue, Described, corrected
from abivirnet.report.description_formats import description_format, save_descriptions
from abivirnet.video.container import VIDEO_EXTENSIONS


class DescribeKeywords(CaptionerKeywords, total=False):
    format: str | None
    frames_per_second: float | None
    text: bool
    library: PathLike | None
    prune: bool
    cache: PathLike | None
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

    The videos are added to the `library`, and its corrections apply. The other keywords are the command's flags too:
    `format`, `frames_per_second`, `text`, `prune`, `cache`, `scheduler`, `min_confidence`, `playable_copies`,
    `overwrite`, and those of `VideoCaptioner`. A video that cannot be read is logged as an error and left out.
    """
    found: dict[str, list[Cue]] = {}
    if output is None:
        options["format"] = "jsonl"  # which holds any number of videos
    deque(run_describe(videos, output, model, found, **options), maxlen=0)
    return found


def run_describe(
    videos: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    model: Models = BUNDLED,
    kept: dict[str, list[Cue]] | None = None,
    *,
    format: str | None = None,
    frames_per_second: float | None = None,
    text: bool = False,
    library: PathLike | None = None,
    prune: bool = False,
    cache: PathLike | None = None,
    scheduler: str | None = None,
    min_confidence: float | None = None,
    playable_copies: bool = True,
    overwrite: bool = False,
    **options: Unpack[CaptionerKeywords],
) -> Iterator[str]:
    """Writes `output`, or else gives the lines to print. A video's cues stay in memory only if they are `kept`."""
    check_min_confidence(min_confidence)
    paths = list(map(Path, as_list(videos)))
    folders = list(filter(Path.is_dir, paths))
    found = _find(paths)
    is_collection = len(found) > 1 or bool(folders)
    files: dict[Path, File] = {}

    def describe_all() -> Described:
        describer = _describer(model, frames_per_second, text, scheduler, given(options))
        with _library(library) as opened:
            names = {video: folder_name / inside for video, (folder_name, inside) in found.items()}
            files.update(
                look_at_all(opened, names, folders, partial(content_key, cache=Path(cache)) if cache else frames_key)
            )
            if prune:
                log.info(f"Removed {remove_gone_videos(opened):,} video(s) that are gone, with their corrections.")
            for video, cues in describe_into(opened, list(found), files, describer, counts=is_collection):
                cues = _marked(cues, min_confidence)
                if kept is not None:
                    kept[video] = corrected(cues)
                yield video, cues

    page = PageOptions(
        playable_copies and output is not None, lambda video: files[video].key if video in files else frames_key(video)
    )
    if output is None:
        chosen = description_format(format or ("jsonl" if is_collection else "vtt"), len(found))
        yield from chosen.lines(describe_all(), Path(), page)
    else:
        inside = {video: Path(name.inside) for video, name in found.items()}
        save_descriptions(describe_all(), inside, output, format, page, overwrite)


def _marked(cues: list[Cue], limit: float | None) -> list[Cue]:
    return cues if limit is None else [replace(cue, doubtful=cue.confidence < limit) for cue in cues]


class _Name(NamedTuple):
    folder: PurePath  # the last part of the one that a video was found in
    inside: PurePath


def _find(paths: list[Path]) -> dict[Path, _Name]:
    """Each video once."""
    found = {}
    for path in paths:
        if not path.is_dir():
            found[path] = _Name(PurePath(), PurePath(path.name))
        elif inside := list_files(path, VIDEO_EXTENSIONS):
            folder = PurePath(path.resolve().name)
            found |= {video: _Name(folder, video.relative_to(path)) for video in inside}
        else:
            log.error(f"{path} holds no video. Check the path. Skipped.")
    once = {place_of(video): video for video in reversed(found)}
    return {video: name for video, name in found.items() if once[place_of(video)] == video}


def _describer(
    model: Models, frames_per_second: float | None, text: bool, scheduler: str | None, options: dict[str, Any]
) -> Describer:
    if frames_per_second is not None and not 0 < frames_per_second < math.inf:
        raise AbivirnetError(f"The frames per second cannot be {frames_per_second:g}. Give a number above 0.")
    if frames_per_second:
        options = {**options, "all_frames": True}
    load = captioner_loader(model, options)
    describe_some = partial(
        describe_videos, describe=_with_text() if text else describe_video, frames_per_second=frames_per_second
    )
    identity = captioner_identity(model, options, frames_per_second, text)
    return Describer(identity, lambda videos: spread(load, describe_some, videos, scheduler))


def _with_text() -> Describe:
    from abivirnet.narration import check_extra
    from abivirnet.narration.scenes import describe_with_text

    check_extra("--text")
    return describe_with_text


@contextmanager
def _library(named: PathLike | None) -> Iterator[Library]:
    """Describing also works where the default one cannot be written, as in a read-only container."""
    if library := Library.open_or_make(named) if named else Library.default_if_writable():
        yield library
    else:
        with TemporaryDirectory() as folder:
            yield Library.open_or_make(folder)
