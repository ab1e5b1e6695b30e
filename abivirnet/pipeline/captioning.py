"""From video files to sentences, with a trained model."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from abivirnet._errors import AbivirnetError
from abivirnet._files import PathLike, as_list
from abivirnet._progress import log, progress
from abivirnet.backbones.base import Backbone
from abivirnet.backbones.registry import BACKBONES
from abivirnet.data.clip_ids import list_clips
from abivirnet.data.extraction import Embedded, Job, embed_videos
from abivirnet.data.feature_store import Stream, stack_streams
from abivirnet.pipeline.captioned import Captioned
from abivirnet.pipeline.loading import describe_faults
from abivirnet.pipeline.models import BUNDLED, Models, load_captioner
from abivirnet.pipeline.runtime import choose_runtime
from abivirnet.report.attention import Explanation
from abivirnet.video.clip import Clip

CLIPS_PER_SEARCH = 8  # few, so that captions appear as the work goes on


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
            raise AbivirnetError(describe_faults(error)) from None
        names = [stream.name for stream in description.streams]
        if unused := weights.keys() - set(names):
            raise AbivirnetError(f"The model has no backbone {min(unused)}. It uses {', '.join(names)}.")
        self.num_frames = description.num_frames
        weights = {**self._captioner.carried, **weights}
        self._backbones = [_backbone(stream, weights.get(stream.name), precision) for stream in description.streams]

    def caption(self, video: PathLike) -> str:
        """The caption of one video file."""
        return self._only(video, explained=False).captions[0]

    def explain(self, video: PathLike) -> Explanation:
        """The caption of one video, with the attention that each word paid to each frame."""
        return self._only(video, explained=True).explanation(os.fspath(video))

    def caption_all(self, videos: PathLike | Iterable[PathLike]) -> Iterator[tuple[str, str]]:
        """Yields `(video, caption)` for these files and the videos in these folders, `n_best` times each.

        A file that cannot be read is logged as an error and skipped.
        """
        files = expand(videos)
        results = self.caption_clips((Clip(Path(file)), self.num_frames) for file in files)
        return ((video, caption) for video, found in readable(files, results) for caption in found.captions)

    def caption_clips(
        self, clips: Iterable[tuple[Clip, int]], explained: bool = False
    ) -> Iterator[Captioned | AbivirnetError]:
        """Captions each clip from that many frames. `explained` also keeps the attention and small pictures."""
        embedded = embed_videos(Job(clip, self._backbones, frames, explained) for clip, frames in clips)
        while batch := list(islice(embedded, CLIPS_PER_SEARCH)):
            clips_read = [stack_streams(one.features, self.num_frames) for one in batch if isinstance(one, Embedded)]
            found = iter(self._captioner.search(clips_read, self._options, explained))
            for one in batch:
                if isinstance(one, AbivirnetError):
                    yield one
                else:
                    yield Captioned.of(next(found), self._captioner.vocabulary, one.thumbnails)

    def _only(self, video: PathLike, explained: bool) -> Captioned:
        (result,) = self.caption_clips([(Clip(Path(video)), self.num_frames)], explained)
        if isinstance(result, AbivirnetError):
            raise result
        return result


def caption(video: PathLike, model: Models = BUNDLED, **options: Any) -> str:
    """The caption of one video. `options` are `VideoCaptioner`'s, which is the faster way for many videos."""
    return VideoCaptioner(model, **options).caption(video)


def explain(video: PathLike, model: Models = BUNDLED, **options: Any) -> Explanation:
    """One video's caption and attention, as a picture that a notebook shows. `options` are `VideoCaptioner`'s."""
    return VideoCaptioner(model, **options).explain(video)


def expand(videos: PathLike | Iterable[PathLike]) -> list[str]:
    """These files, and the clips in these folders."""
    files: list[PathLike] = []
    for video in as_list(videos):
        try:
            files += list_clips(Path(video)) if Path(video).is_dir() else [video]
        except AbivirnetError as error:
            log.error(f"{error} Skipped.")
    return [os.fspath(file) for file in files]


def readable(files: list[str], results: Iterable[Captioned | AbivirnetError]) -> Iterator[tuple[str, Captioned]]:
    """Each file with its result, less those whose result is a fault, which is logged."""
    for video, result in progress(zip(files, results, strict=True), "Captioning", "clip", len(files)):
        if isinstance(result, AbivirnetError):
            log.error(f"{result} Skipped.")
        else:
            yield video, result


def _backbone(stream: Stream, weights: PathLike | None, precision: str) -> Backbone:
    if stream.name not in BACKBONES and stream.fingerprint:
        raise AbivirnetError(
            f"This model uses a backbone of your own, {stream.name!r}. "
            "Give the file that defines its class with --backbone FILE, or import it first."
        )
    if stream.name not in BACKBONES:
        raise AbivirnetError(
            f"This model was trained on precomputed {stream.name!r} features, which cannot be made from a video. "
            f"If one of {', '.join(BACKBONES)} made them, train with that name as the key in FEATURE_FILES."
        )
    if weights is None and stream.weights and not Path(stream.weights).exists():
        log.warning(f"{stream.weights} is gone, so the published {stream.name} weights are tried. See --weights.")
    elif weights is None:
        weights = stream.weights
    runtime = choose_runtime(precision)
    backbone = BACKBONES[stream.name](weights, runtime.inference_dtype, runtime.jit)
    stream.check_weights(backbone.fingerprint)
    return backbone
