"""`abivirnet caption`: a sentence for each clip."""

from collections.abc import Iterable, Iterator
from typing import Unpack

from abivirnet._files import PathLike
from abivirnet._messages import log
from abivirnet._options import given, keywords_from
from abivirnet.data.captions import read_captions
from abivirnet.data.clip_ids import clip_id
from abivirnet.inference.clip_caption import RatedCaption, check_min_confidence
from abivirnet.inference.trained_models import BUNDLED, Models
from abivirnet.inference.video_captioner import CaptionerKeywords, VideoCaptioner, caption_videos, captioner_loader
from abivirnet.report.attention import Explanation
from abivirnet.report.caption_formats import CAPTION_FORMATS


@keywords_from(CaptionerKeywords)
def caption(video: PathLike, model: Models = BUNDLED, **options: Unpack[CaptionerKeywords]) -> str:
    """The caption of one video. The keywords are `VideoCaptioner`'s, which is the faster way for many videos."""
    return VideoCaptioner(model, **given(options)).caption(video)


@keywords_from(CaptionerKeywords)
def explain(video: PathLike, model: Models = BUNDLED, **options: Unpack[CaptionerKeywords]) -> Explanation:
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
    format: str = "text",
    references: PathLike | None = None,
    min_confidence: float | None = None,
    **options: Unpack[CaptionerKeywords],
) -> Iterator[str]:
    """What the command prints."""
    check_min_confidence(min_confidence)
    found = caption_videos(captioner_loader(model, options), videos, scheduler, explain)

    def cells(rated: RatedCaption) -> tuple[object, ...]:
        if min_confidence is not None:
            return *rated, rated.confidence < min_confidence
        return rated if format == "jsonl" else rated[:1]  # elsewhere, another column could break a reader

    named = _under_ids(found, references) if references else found
    return CAPTION_FORMATS[format]((video, *cells(rated)) for video, rated in named)


def _under_ids(
    captions: Iterable[tuple[str, RatedCaption]], references: PathLike
) -> Iterator[tuple[int | str, RatedCaption]]:
    """Each video under the id that the references give it, which in COCO's layout may be a number."""
    known = read_captions([references])
    for video, rated in captions:
        parts = clip_id(video).split("/")
        tails = ("/".join(parts[skipped:]) for skipped in range(len(parts)))
        if clip := next((tail for tail in tails if tail in known.captions), None):
            yield known.image_ids.get(clip, clip), rated
        else:
            log.error(f"{references} has no clip called {parts[-1]}, so {video} has no id. Skipped.")
