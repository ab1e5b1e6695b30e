"""A model that this library trained, with its backbones, on clips."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice

import numpy as np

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
from abivirnet.search.steering import check_style, style_token
from abivirnet.video.clip import Clip

CLIPS_PER_SEARCH = 8  # few, so that captions appear as the work goes on
_DETAILED = "detailed"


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
        self,
        clips: Iterable[tuple[Clip, int]],
        explained: bool = False,
        measured: bool = False,
        detailed_above: float = math.inf,
    ) -> Iterator[ClipCaption | AbivirnetError]:
        tells_camera = self._options.style == _DETAILED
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
                    if confidences[0] > detailed_above:
                        caption = replace(caption, detailed=self._in_detail(clip, detailed_above))
                    yield caption.with_movement(one.movement, tells_camera)

    def _in_detail(self, clip: np.ndarray, least_confidence: float) -> str:
        if self._options.style or style_token(_DETAILED) not in self._searcher.description.words:
            return ""
        (found,) = self._searcher.search([clip], replace(self._options, style=_DETAILED))
        is_sure = self._searcher.confidences(clip, found[:1], _DETAILED)[0] > least_confidence
        return self._searcher.vocabulary.decode(found[0].words) if is_sure else ""
