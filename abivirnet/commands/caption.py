"""`abivirnet caption`: a sentence for each clip."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

from abivirnet._files import PathLike
from abivirnet._messages import AbivirnetError, log
from abivirnet._options import given, keywords_from
from abivirnet.data.captions import read_captions
from abivirnet.data.clip_ids import clip_id
from abivirnet.inference.clip_caption import RatedCaption, check_min_confidence
from abivirnet.inference.trained_models import BUNDLED, Models
from abivirnet.inference.video_captioner import (
    CaptionerKeywords,
    VideoCaptioner,
    caption_files,
    caption_videos,
    captioner_loader,
    find_clips,
)
from abivirnet.report.attention import Explanation
from abivirnet.report.caption_files import caption_file, file_beside, format_of, write_beside
from abivirnet.report.caption_formats import BESIDE_VIDEOS, CAPTION_FORMATS, Row
from abivirnet.video.in_memory import Video

CaptionFiles = Callable[[Sequence[str]], Iterator[tuple[str, list[RatedCaption]]]]


@keywords_from(CaptionerKeywords)
def caption(video: Video, model: Models = BUNDLED, **options: Unpack[CaptionerKeywords]) -> str:
    """The caption of one video: a path, bytes, a binary file object, or uint8 RGB `(frames, height, width, 3)`.

    The keywords are `VideoCaptioner`'s, which is the faster way for many videos.
    """
    return VideoCaptioner(model, **given(options)).caption(video)


@keywords_from(CaptionerKeywords)
def explain(video: Video, model: Models = BUNDLED, **options: Unpack[CaptionerKeywords]) -> Explanation:
    """One video's caption and attention, as a picture that a notebook shows. The keywords are `VideoCaptioner`'s."""
    return VideoCaptioner(model, **given(options)).explain(video)


@keywords_from(CaptionerKeywords)
def caption_all(
    videos: PathLike | Iterable[PathLike],
    model: Models = BUNDLED,
    scheduler: str | None = None,
    explain: PathLike | None = None,
    **options: Unpack[CaptionerKeywords],
) -> Iterator[tuple[str, str]]:
    """`VideoCaptioner.caption_all`, on the workers of a Dask `scheduler` if one is given.

    After the last caption, the attention is drawn in the file `explain`, if one is given.
    """
    found = caption_videos(captioner_loader(model, options), videos, scheduler, explain)
    return ((video, rated.caption) for video, rated in found)


def caption_lines(
    videos: Iterable[PathLike],
    model: Models = BUNDLED,
    scheduler: str | None = None,
    explain: PathLike | None = None,
    format: str | None = None,
    references: PathLike | None = None,
    min_confidence: float | None = None,
    output: Path | None = None,
    **options: Unpack[CaptionerKeywords],
) -> Iterable[str]:
    """What the command prints."""
    check_min_confidence(min_confidence)
    format = format or (format_of(output) if output else "text")
    if format == BESIDE_VIDEOS and (output or references):
        raise AbivirnetError("--format txt writes beside each video, so it takes no --output or --references.")
    caption = partial(caption_files, captioner_loader(model, options), scheduler=scheduler, explain=explain)
    files = find_clips(videos)
    if format == BESIDE_VIDEOS:
        return _beside_videos(caption, files, min_confidence)
    names = _ids(files, references) if references else {file: file for file in files}
    # Elsewhere than in JSON Lines, a column that was not asked for could break a reader.
    columns = 4 if min_confidence is not None else 3 if format == "jsonl" else 2

    def row(video: str, rated: RatedCaption) -> Row:
        return (names[video], *rated, rated.confidence < (min_confidence or 0))[:columns]

    if output is None:
        found = caption([file for file in files if file in names])
        return CAPTION_FORMATS[format].lines((row(video, one) for video, rated in found for one in rated), columns)
    with caption_file(output, format, columns, names.values()) as written:
        to_do = [file for file, name in names.items() if name not in written]
        if done := len(names) - len(to_do):
            log.info(f"{done:,} video(s) are already in {output}, {len(to_do):,} to do.")
        written.add([row(video, one) for one in rated] for video, rated in caption(to_do))
    return ()


def _beside_videos(caption: CaptionFiles, files: Sequence[str], min_confidence: float | None) -> Iterator[str]:
    to_do = [file for file in files if not os.path.lexists(file_beside(file))]
    log.info(f"{len(files) - len(to_do):,} video(s) already have a .txt file, {len(to_do):,} to do.")
    for video, rated in caption(to_do):
        if path := write_beside(video, [one.caption for one in rated]):
            yield f"{path}\tdoubtful" if rated[0].confidence < (min_confidence or 0) else str(path)


def _ids(videos: Iterable[str], references: PathLike) -> Mapping[str, int | str]:
    """The id that the references give each video, which in COCO's layout may be a number."""
    known = read_captions([references])
    ids = {}
    for video in videos:
        parts = clip_id(video).split("/")
        tails = ("/".join(parts[skipped:]) for skipped in range(len(parts)))
        if clip := next((tail for tail in tails if tail in known.captions), None):
            ids[video] = known.image_ids.get(clip, clip)
        else:
            log.error(f"{references} has no clip called {parts[-1]}, so {video} has no id. Skipped.")
    return ids
