"""`abivirnet caption`: many videos, here or on a scheduler's workers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from abivirnet._errors import AbivirnetError
from abivirnet._files import PathLike
from abivirnet._progress import log
from abivirnet.pipeline.captioned import Captioned
from abivirnet.pipeline.captioning import CLIPS_PER_SEARCH, VideoCaptioner, expand, readable
from abivirnet.pipeline.models import BUNDLED, Models
from abivirnet.pipeline.spreading import in_order, spread
from abivirnet.report.attention import check_picture, save_explanations
from abivirnet.video.clip import Clip


@dataclass
class _Captioning:
    options: dict[str, Any]
    explained: bool

    def __call__(self, files: Sequence[str]) -> Iterator[Captioned | AbivirnetError]:
        captioner = self._captioner
        return captioner.caption_clips([(Clip(Path(file)), captioner.num_frames) for file in files], self.explained)

    @cached_property
    def _captioner(self) -> VideoCaptioner:
        return VideoCaptioner(**self.options)


def caption_all(
    videos: PathLike | Iterable[PathLike],
    model: Models = BUNDLED,
    scheduler: str | None = None,
    explain: PathLike | None = None,
    **options: Any,
) -> Iterator[tuple[str, str]]:
    """`VideoCaptioner.caption_all` with these `options`, on the workers of a Dask `scheduler` if one is given.

    After the last caption, the attention is drawn in the file `explain`, if one is given.
    """
    files, explanations = expand(videos), []
    if explain:
        check_picture(Path(explain), len(files))
    work = _Captioning({"model": model, **options}, bool(explain))
    for video, found in readable(files, in_order(spread(work, files, scheduler, CLIPS_PER_SEARCH))):
        yield from ((video, caption) for caption in found.captions)
        if explain:
            explanations.append(found.explanation(video))
    if explain and explanations:
        save_explanations(explanations, Path(explain))
        log.info(f"Drew the attention in {explain}.")
