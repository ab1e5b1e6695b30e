"""A model that this library trained, with its backbones, on clips."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from abivirnet.backbones.siglip.weights import PUBLISHED_FINGERPRINT
from abivirnet.base.files import PathLike
from abivirnet.base.messages import AbivirnetError
from abivirnet.data.features.extraction import Embedded, Job, embed_videos
from abivirnet.data.features.streams import stack_streams
from abivirnet.inference.clip_caption import ClipCaption
from abivirnet.inference.trained_models import (
    Models,
    captioning_precision,
    check_backbone_names,
    load_backbone,
    load_searcher,
    report_idle_options,
    report_newer_run,
    search_with,
)
from abivirnet.search.steering import check_style
from abivirnet.video.clip import Clip

CLIPS_PER_SEARCH = 8  # few, so that captions appear as the work goes on
_STYLE_WITH_CAMERA = "detailed"


class TrainedCaptioner:
    def __init__(
        self,
        model: Models,
        weights: Mapping[str, PathLike],
        precision: str,
        search: Mapping[str, object],
        all_frames: bool,
    ) -> None:
        precision = captioning_precision(precision)
        report_newer_run(model)
        self._searcher = load_searcher(model, precision)
        description = self._searcher.description
        self._options = search_with(description.search, search)
        check_style(description.words, self._options.style)
        report_idle_options(description.search, self._options)
        check_backbone_names(description, weights)
        self.num_frames = description.num_frames
        self.by_need = description.is_by_need(all_frames)
        weights = {**self._searcher.weights_copies, **weights}
        self._backbones = [load_backbone(stream, weights.get(stream.name), precision) for stream in description.streams]
        self._fingerprints = [backbone.fingerprint for backbone in self._backbones]

    def caption_clips(
        self, clips: Iterable[tuple[Clip, int]], explained: bool = False, measured: bool = False
    ) -> Iterator[ClipCaption | AbivirnetError]:
        tells_camera = self._options.style == _STYLE_WITH_CAMERA
        movement = measured or tells_camera
        embedded = embed_videos(
            Job(clip, self._backbones, frames, explained, skips_blanks=True, movement=movement, by_need=self.by_need)
            for clip, frames in clips
        )
        while batch := list(islice(embedded, 1 if self._searcher.suits_single_clips else CLIPS_PER_SEARCH)):
            shown = [one for one in batch if isinstance(one, Embedded) and one.features]
            clips_read = [stack_streams(one.features, self.num_frames) for one in shown]
            searched = zip(clips_read, self._searcher.search(clips_read, self._options, explained), strict=True)
            for one in batch:
                if isinstance(one, AbivirnetError):
                    yield one
                elif not one.features:
                    yield ClipCaption.of_blank()
                else:
                    clip, found = next(searched)
                    confidences = self._searcher.confidences(clip, found, self._options.style)
                    siglip = dict(zip(self._fingerprints, one.features, strict=True)).get(PUBLISHED_FINGERPRINT)
                    caption = ClipCaption.of(found, confidences, self._searcher.vocabulary, one.thumbnails, siglip)
                    yield caption.with_movement(one.movement, tells_camera)
