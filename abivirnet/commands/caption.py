"""`abivirnet caption`: a sentence for each clip."""

from collections.abc import Iterable, Iterator
from typing import Unpack

from abivirnet._files import PathLike
from abivirnet._messages import log
from abivirnet._options import given, keywords_from
from abivirnet.data.captions import read_captions
from abivirnet.data.clip_ids import clip_id
from abivirnet.inference.trained_models import BUNDLED, Models
from abivirnet.inference.video_captioner import CaptionerKeywords, VideoCaptioner, caption_videos, captioner_loader
from abivirnet.report.attention import Explanation
from abivirnet.report.caption_formats import CAPTION_FORMATS, Captions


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
    return caption_videos(captioner_loader(model, options), videos, scheduler, explain)


def caption_lines(
    videos: Iterable[PathLike],
    model: Models = BUNDLED,
    scheduler: str | None = None,
    explain: PathLike | None = None,
    format: str = "text",
    references: PathLike | None = None,
    **options: Unpack[CaptionerKeywords],
) -> Iterator[str]:
    """What the command prints."""
    captions = caption_all(videos, model, scheduler, explain, **options)
    return CAPTION_FORMATS[format](_under_ids(captions, references) if references else captions)


def _under_ids(captions: Iterable[tuple[str, str]], references: PathLike) -> Captions:
    """Each video under the id that the references give it, which in COCO's layout may be a number."""
    known = read_captions([references])
    for video, text in captions:
        parts = clip_id(video).split("/")
        tails = ("/".join(parts[skipped:]) for skipped in range(len(parts)))
        if clip := next((tail for tail in tails if tail in known.captions), None):
            yield known.image_ids.get(clip, clip), text
        else:
            log.error(f"{references} has no clip called {parts[-1]}, so {video} has no id. Skipped.")
