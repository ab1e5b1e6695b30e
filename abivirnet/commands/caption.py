"""`abivirnet caption`: a sentence for each clip."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Unpack

from abivirnet.base.files import PathLike
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.base.options import given
from abivirnet.data.captions import read_captions
from abivirnet.data.clip_ids import clip_id
from abivirnet.inference.clip_caption import ClipCaption, check_min_confidence
from abivirnet.inference.identity import captioner_identity
from abivirnet.inference.many_clips import caption_files, find_clips
from abivirnet.inference.trained_models import BUNDLED, Models
from abivirnet.inference.video_captioner import CaptionerKeywords, VideoCaptioner, captioner_loader
from abivirnet.report.attention import Explanation
from abivirnet.report.beside_videos import lacking_a_file, withhold, write_beside
from abivirnet.report.caption_files import caption_file
from abivirnet.report.caption_formats import BESIDE_VIDEOS, CAPTION_FORMATS, OF_THE_CLIP, PLAIN, Columns, Row, format_of
from abivirnet.report.origins import Origin
from abivirnet.video.in_memory import Video

Captioned = Iterator[tuple[Origin, list[Row]]]


def caption(video: Video, model: Models = BUNDLED, **options: Unpack[CaptionerKeywords]) -> str:
    """The caption of one video: a path, bytes, a binary file object, or uint8 RGB `(frames, height, width, 3)`.

    It takes the keywords of `VideoCaptioner`. Use that class to load the model only once for many videos.
    """
    return VideoCaptioner(model, **given(options)).caption(video)


def explain(video: Video, model: Models = BUNDLED, **options: Unpack[CaptionerKeywords]) -> Explanation:
    """One video's caption and attention, as a picture that a notebook shows. The keywords are `VideoCaptioner`'s."""
    return VideoCaptioner(model, **given(options)).explain(video)


def caption_all(
    videos: PathLike | Iterable[PathLike],
    model: Models = BUNDLED,
    scheduler: str | None = None,
    explain: PathLike | None = None,
    overwrite: bool = False,
    **options: Unpack[CaptionerKeywords],
) -> Iterator[tuple[str, str]]:
    """`VideoCaptioner.caption_all`, on the workers of a Dask `scheduler` if one is given.

    `explain` names a file for the attention pictures. If you have edited that file, replacing it needs `overwrite`.
    """
    found = caption_files(captioner_loader(model, options, explain), find_clips(videos), scheduler, explain, overwrite)
    return ((video, caption) for video, clip in found for caption in clip.captions)


def caption_lines(
    videos: Iterable[PathLike],
    model: Models = BUNDLED,
    scheduler: str | None = None,
    explain: PathLike | None = None,
    format: str | None = None,
    references: PathLike | None = None,
    min_confidence: float | None = None,
    prefix: str = "",
    output: Path | None = None,
    overwrite: bool = False,
    **options: Unpack[CaptionerKeywords],
) -> Iterable[str]:
    """What the command prints."""
    check_min_confidence(min_confidence)
    prefix = " ".join(prefix.split())
    format = format or (format_of(output) if output else "text")
    if format == BESIDE_VIDEOS and (output or references):
        raise AbivirnetError("--format txt writes beside each video, so it takes no --output or --references.")
    load = captioner_loader(model, options, explain)
    files = find_clips(videos)
    names = _ids(files, references) if references else {file: file for file in files}
    columns = _columns(format, min_confidence)

    def caption(files: Sequence[str], columns: Columns) -> Iterator[tuple[str, list[Row]]]:
        """Each video's rows, less their first column."""
        for video, found in caption_files(load, files, scheduler, explain, overwrite, measured="motion" in columns):
            rows = _rows(found, prefix, min_confidence)
            yield video, [{column: row[column] for column in columns[1:]} for row in rows]

    if output is None and format != BESIDE_VIDEOS:
        printed = ({"video": names[video], **row} for video, rows in caption(list(names), columns) for row in rows)
        return CAPTION_FORMATS[format].lines(printed, columns)

    identity = captioner_identity(model, given(options), min_confidence, prefix)
    origins = {file: Origin(Path(file), identity) for file in names}
    typed = {origin: file for file, origin in origins.items()}

    def captioned(due: Sequence[Origin], columns: Columns) -> Captioned:
        """The picture of the attention has every video, so it needs the others' captions too."""
        wanted = dict.fromkeys([*due, *(typed if explain else ())])
        is_due = set(due)
        for video, rows in caption([typed[origin] for origin in wanted], columns):
            if origins[video] in is_due:
                yield origins[video], rows

    if output is None:
        return _beside_videos(captioned(lacking_a_file(list(typed), overwrite), columns), overwrite)
    with caption_file(output, format, columns, overwrite) as file:
        ids = {origin: names[video] for origin, video in typed.items()}
        file.add(captioned(file.plan(ids if references else file.names_by_path(typed)), file.columns))
    return ()


def _columns(format: str, min_confidence: float | None) -> Columns:
    """Only JSON Lines and CSV name their columns. Elsewhere, one that was not asked for could break a reader."""
    if format == BESIDE_VIDEOS:
        return (*PLAIN, "doubtful", "blank")
    columns = list(PLAIN)
    if min_confidence is not None:
        columns += ["confidence", "doubtful"]
    elif format == "jsonl":
        columns.append("confidence")
    if format in ("jsonl", "csv"):
        columns += OF_THE_CLIP
    return columns


def _rows(found: ClipCaption, prefix: str, min_confidence: float | None) -> list[Row]:
    """With every column but the video."""
    return [
        {
            "caption": f"{prefix} {caption}" if prefix else caption,
            "confidence": confidence,
            "doubtful": confidence < (min_confidence or 0),
            "motion": found.motion,
            "blank": found.is_blank,
        }
        for caption, confidence in found.rated
    ]


def _beside_videos(captioned: Captioned, overwrite: bool) -> Iterator[str]:
    for origin, rows in captioned:
        good = [row["caption"] for row in rows if not row["doubtful"]]
        if rows[0]["blank"]:
            withhold(origin, "blank")
        elif not good:
            withhold(origin, "doubtful")
        elif path := write_beside(origin, good, overwrite):
            yield str(path)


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
