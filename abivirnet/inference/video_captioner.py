"""From video files to sentences, with a trained model."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Unpack

from abivirnet._files import PathLike, as_list, place_of
from abivirnet._keywords import SearchKeywords
from abivirnet._messages import AbivirnetError, log, progress
from abivirnet._options import given, keywords_from
from abivirnet._outputs import check_replaceable
from abivirnet.data.clip_ids import list_clips
from abivirnet.data.features.extraction import Embedded, Job, embed_videos
from abivirnet.data.features.streams import stack_streams
from abivirnet.inference.clip_caption import ClipCaption, RatedCaption
from abivirnet.inference.trained_models import (
    BUNDLED,
    Models,
    captioning_precision,
    check_backbone_names,
    define_classes,
    load_backbone,
    load_searcher,
    report_idle_options,
    report_newer_run,
    search_with,
)
from abivirnet.inference.workers import in_order, spread
from abivirnet.report.attention import Explanation, check_picture, save_explanations
from abivirnet.search import SearchOptions
from abivirnet.search.steering import check_style
from abivirnet.video.clip import Clip
from abivirnet.video.in_memory import Video, as_clip, name_of

_CLIPS_PER_SEARCH = 8  # few, so that captions appear as the work goes on


class CaptionerKeywords(SearchKeywords, total=False):
    """What `VideoCaptioner` takes besides its model."""

    weights: Mapping[str, PathLike] | None
    precision: str
    backbone: PathLike | Iterable[PathLike]
    encoder: PathLike | Iterable[PathLike]


class VideoCaptioner:
    """A trained model with its backbones, loaded once to caption many videos.

    Args:
        model: A model's folder, or its run's; `"bundled"`; or `"latest"`, the last trained here. Several
            make an ensemble.
        weights: Backbone name to a weights path, where they are no longer where the model was trained.
        precision: `"auto"`, which is [int8](speed.md#int8) on a CPU; or `"int8"`, `"float32"` or `"bfloat16"`.
        backbone: The Python file, or files, that define the model's backbones, if they are your own.
        encoder: Likewise for its encoder.
        search: Fields of `SearchOptions`, to use in place of the model's own.
    """

    @keywords_from(SearchOptions)
    def __init__(
        self,
        model: Models = BUNDLED,
        weights: Mapping[str, PathLike] | None = None,
        precision: str = "auto",
        *,
        backbone: PathLike | Iterable[PathLike] = (),
        encoder: PathLike | Iterable[PathLike] = (),
        **search: Unpack[SearchKeywords],
    ) -> None:
        search_with(SearchOptions(), given(search))  # refuses a value past its limit, before anything is loaded
        define_classes(backbone, encoder)
        precision = captioning_precision(precision)
        report_newer_run(model)
        self._captioner = load_searcher(model, precision)
        description = self._captioner.description
        self._options = search_with(description.search, given(search))
        check_style(description.words, self._options.style)
        report_idle_options(description.search, self._options)
        check_backbone_names(description, weights or ())
        self.num_frames = description.num_frames
        self._stream_names = [stream.name for stream in description.streams]
        weights = {**self._captioner.weights_copies, **(weights or {})}
        self._backbones = [load_backbone(stream, weights.get(stream.name), precision) for stream in description.streams]

    def caption(self, video: Video) -> str:
        """The caption of one video: a path, bytes, a binary file object, or uint8 RGB `(frames, height, width, 3)`."""
        return self._only(video, explained=False).captions[0]

    def rate(self, video: Video) -> RatedCaption:
        """The caption of one video, with its confidence."""
        return self._only(video, explained=False).rated[0]

    def explain(self, video: Video) -> Explanation:
        """The caption of one video, with the attention that each word paid to each frame."""
        return self._only(video, explained=True).explanation(name_of(video))

    def caption_all(self, videos: PathLike | Iterable[PathLike]) -> Iterator[tuple[str, str]]:
        """Yields `(video, caption)` for these files and the videos in these folders, `n_best` times each.

        A file that cannot be read is logged as an error and skipped.
        """
        return ((video, rated.caption) for video, rated in caption_videos(lambda: self, videos))

    def caption_clips(
        self, clips: Iterable[tuple[Clip, int]], explained: bool = False
    ) -> Iterator[ClipCaption | AbivirnetError]:
        """Captions each clip from that many frames. `explained` also keeps the attention and small pictures."""
        jobs = (Job(clip, self._backbones, frames, explained, skips_blanks=True) for clip, frames in clips)
        embedded = embed_videos(jobs)
        while batch := list(islice(embedded, 1 if self._captioner.suits_single_clips else _CLIPS_PER_SEARCH)):
            shown = [one for one in batch if isinstance(one, Embedded) and one.features]
            clips_read = [stack_streams(one.features, self.num_frames) for one in shown]
            searched = zip(clips_read, self._captioner.search(clips_read, self._options, explained), strict=True)
            for one in batch:
                if isinstance(one, AbivirnetError):
                    yield one
                elif not one.features:
                    yield ClipCaption.of_blank()
                else:
                    clip, found = next(searched)
                    confidences = self._captioner.confidences(clip, found, self._options.style)
                    siglip = dict(zip(self._stream_names, one.features, strict=True)).get("siglip")
                    yield ClipCaption.of(found, confidences, self._captioner.vocabulary, one.thumbnails, siglip)

    def _only(self, video: Video, explained: bool) -> ClipCaption:
        with as_clip(video) as clip:
            (result,) = self.caption_clips([(clip, self.num_frames)], explained)
            if isinstance(result, AbivirnetError):
                raise result
        return result


def captioner_loader(model: Models, options: Mapping[str, Any]) -> Callable[[], VideoCaptioner]:
    """Runs the user's files here and now. A worker is sent their classes, and need not see the files."""
    options = given(options)
    define_classes(options.pop("backbone", ()), options.pop("encoder", ()))
    return partial(VideoCaptioner, model, **options)


def caption_videos(
    load: Callable[[], VideoCaptioner],
    videos: PathLike | Iterable[PathLike],
    scheduler: str | None = None,
    explain: PathLike | None = None,
    overwrite: bool = False,
) -> Iterator[tuple[str, RatedCaption]]:
    """Yields each video and its caption in order, from the captioner that `load` gives here or on each worker."""
    for video, captions in caption_files(load, find_clips(videos), scheduler, explain, overwrite):
        yield from ((video, rated) for rated in captions)


def caption_files(
    load: Callable[[], VideoCaptioner],
    files: Sequence[str],
    scheduler: str | None,
    explain: PathLike | None,
    overwrite: bool,
) -> Iterator[tuple[str, list[RatedCaption]]]:
    """The same for what `find_clips` gave, with a video's captions together."""
    if explain:
        check_picture(Path(explain), len(files))
        check_replaceable(Path(explain), overwrite)

    def caption_some(captioner: VideoCaptioner, files: Iterable[str]) -> Iterator[ClipCaption | AbivirnetError]:
        return captioner.caption_clips([(Clip(Path(file)), captioner.num_frames) for file in files], bool(explain))

    results = in_order(spread(load, caption_some, files, scheduler, _CLIPS_PER_SEARCH))
    explanations = []
    for video, found in progress(zip(files, results, strict=True), "Captioning", "clip", len(files)):
        if isinstance(found, AbivirnetError):
            log.error(f"{found} Skipped.")
            continue
        yield video, found.rated
        if explain:
            explanations.append(found.explanation(video))
    if explain and explanations:
        save_explanations(explanations, Path(explain), overwrite)
        log.info(f"Drew the attention in {explain}.")


def find_clips(videos: PathLike | Iterable[PathLike]) -> list[str]:
    """These files, and the clips in these folders, each once."""
    files: list[PathLike] = []
    for video in as_list(videos):
        if not isinstance(video, (str, os.PathLike)):
            raise AbivirnetError("Several videos must be given as paths. `caption` takes one that is in memory.")
        try:
            files += list_clips(Path(video)) if Path(video).is_dir() else [video]
        except AbivirnetError as error:
            log.error(f"{error} Skipped.")
    by_place: dict[Path, str] = {}
    for file in files:
        by_place.setdefault(place_of(Path(file)), os.fspath(file))
    return list(by_place.values())
