"""From video files to sentences, with a trained model."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from abivirnet._errors import AbivirnetError
from abivirnet._files import PathLike, as_list
from abivirnet._progress import log, progress
from abivirnet.backbones.registry import RECIPES, Backbone
from abivirnet.data.clip_ids import list_clips
from abivirnet.data.extraction import embed_videos
from abivirnet.data.feature_store import Stream, stack_streams
from abivirnet.pipeline.loading import explain
from abivirnet.pipeline.models import BUNDLED, Models, load_captioner
from abivirnet.pipeline.runtime import choose_runtime
from abivirnet.video.clip import Clip

_CLIPS_PER_SEARCH = 8  # few, so that captions appear as the work goes on


class VideoCaptioner:
    """A trained model with its backbones, loaded once to caption many videos.

    Args:
        model: A model's folder, or its run's. Several make an ensemble.
        weights: Backbone name to a weights path, where they are no longer where the model was trained.
        precision: `"auto"`, `"float32"` or `"bfloat16"`.
        search: Fields of `SearchOptions`, such as `beam_size`, to use in place of the model's own.
    """

    def __init__(
        self,
        model: Models = BUNDLED,
        weights: Mapping[str, PathLike] | None = None,
        precision: str = "auto",
        **search: Any,
    ) -> None:
        self._captioner = load_captioner(model, precision)
        description, weights = self._captioner.description, weights or {}
        if (
            search.keys() & {"temperature", "top_k", "top_p", "seed"}
            and description.search.sampling == "max_likelihood"
        ):
            search.setdefault("sampling", "multinomial")  # beam search would ignore them
        try:
            self._options = replace(description.search, **search)
        except ValidationError as error:
            raise AbivirnetError(explain(error)) from None
        names = [stream.name for stream in description.streams]
        if unused := weights.keys() - set(names):
            raise AbivirnetError(f"The model has no backbone {min(unused)}. It uses {', '.join(names)}.")
        self._backbones = [_backbone(stream, weights.get(stream.name), precision) for stream in description.streams]

    def caption(self, video: PathLike) -> str:
        """The caption of one video file."""
        ((_, features),) = self._features([os.fspath(video)])
        if isinstance(features, AbivirnetError):
            raise features
        return self._captioner.caption([features], self._options)[0]

    def caption_all(self, videos: PathLike | Iterable[PathLike]) -> Iterator[tuple[str, str]]:
        """Yields `(video, caption)` for these files and the videos in these folders, `n_best` times each.

        A file that cannot be read is logged as an error and skipped.
        """
        files = [os.fspath(file) for video in as_list(videos) for file in _expand(video)]
        clips = iter(progress(self._features(files), "Captioning", "clip", len(files)))
        while batch := list(islice(clips, _CLIPS_PER_SEARCH)):
            readable = []
            for video, features in batch:
                if isinstance(features, AbivirnetError):
                    log.error(f"{features} Skipped.")
                else:
                    readable.append((video, features))
            found = self._captioner.search([features for _, features in readable], self._options)
            for (video, _), hypotheses in zip(readable, found, strict=True):
                yield from ((video, self._captioner.vocabulary.decode(one.words)) for one in hypotheses)

    def _features(self, files: list[str]) -> Iterator[tuple[str, np.ndarray | AbivirnetError]]:
        count = self._captioner.description.num_frames
        results = embed_videos([(Clip(Path(file)), self._backbones) for file in files], count)
        for file, result in zip(files, results, strict=True):
            yield file, result if isinstance(result, AbivirnetError) else stack_streams(result, count)


def caption(video: PathLike, model: Models = BUNDLED, **options: Any) -> str:
    """The caption of one video. `options` are `VideoCaptioner`'s, which is the faster way for many videos."""
    return VideoCaptioner(model, **options).caption(video)


def _expand(video: PathLike) -> Iterable[PathLike]:
    try:
        return list_clips(Path(video)) if Path(video).is_dir() else [video]
    except AbivirnetError as error:
        log.error(f"{error} Skipped.")
        return []


def _backbone(stream: Stream, weights: PathLike | None, precision: str) -> Backbone:
    if stream.name not in RECIPES:
        raise AbivirnetError(
            f"This model was trained on precomputed {stream.name!r} features, which cannot be made from a video. "
            f"If one of {', '.join(RECIPES)} made them, train with that name as the key in FEATURE_FILES."
        )
    if weights is None and stream.weights and not Path(stream.weights).exists():
        log.warning(f"{stream.weights} is gone, so the published {stream.name} weights are tried. See --weights.")
    elif weights is None:
        weights = stream.weights
    runtime = choose_runtime(precision)
    backbone = Backbone(stream.name, weights, runtime.inference_dtype, runtime.jit)
    stream.check_weights(backbone.fingerprint)
    return backbone
