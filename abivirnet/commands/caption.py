"""`abivirnet caption`: a sentence for each clip."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, Unpack

from abivirnet._files import PathLike
from abivirnet._options import given, keywords_from
from abivirnet.inference.trained_models import BUNDLED, Models
from abivirnet.inference.video_captioner import CaptionerKeywords, VideoCaptioner, caption_videos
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
    return caption_videos(partial(VideoCaptioner, model, **given(options)), videos, scheduler, explain)


def caption_lines(format: str = "text", **keywords: Any) -> Iterator[str]:
    """What the command prints."""
    return CAPTION_FORMATS[format](caption_all(**keywords))
