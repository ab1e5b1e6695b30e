"""From video files to sentences, with a model of ours or one from the Hub."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from abivirnet._files import PathLike, as_list, place_of
from abivirnet._keywords import SearchKeywords
from abivirnet._messages import AbivirnetError, log, progress
from abivirnet._options import given, keywords_from
from abivirnet._outputs import check_replaceable
from abivirnet.data.clip_ids import list_clips
from abivirnet.inference.clip_caption import ClipCaption, ClipCaptioner, RatedCaption
from abivirnet.inference.hub.captioner import HubCaptioner
from abivirnet.inference.hub.options import HubOptions
from abivirnet.inference.hub.source import find_hub_model
from abivirnet.inference.trained_captioner import CLIPS_PER_SEARCH, TrainedCaptioner
from abivirnet.inference.trained_models import BUNDLED, Models, check_no_prompt, define_classes, search_with
from abivirnet.inference.workers import in_order, spread
from abivirnet.report.attention import Explanation, check_picture, save_explanations
from abivirnet.search import SearchOptions
from abivirnet.video.clip import Clip
from abivirnet.video.in_memory import Video, as_clip, name_of


class CaptionerKeywords(SearchKeywords, total=False):
    """What `VideoCaptioner` takes besides its model."""

    weights: Mapping[str, PathLike] | None
    precision: str
    backbone: PathLike | Iterable[PathLike]
    encoder: PathLike | Iterable[PathLike]
    prompt: str | None


class VideoCaptioner:
    """A model, loaded once to caption many videos.

    Args:
        model: A model's folder, or its run's; `"bundled"`; or `"latest"`, the last trained here. Several
            make an ensemble. Or the name or folder of a [model from the Hub](commands.md#models-from-the-hub).
        weights: Backbone name to a weights path, where they are no longer where the model was trained.
        precision: `"auto"`, which is [int8](speed.md#int8) on a CPU; or `"int8"`, `"float32"` or `"bfloat16"`.
        backbone: The Python file, or files, that define the model's backbones, if they are your own.
        encoder: Likewise for its encoder.
        prompt: What a model from the Hub is asked.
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
        prompt: str | None = None,
        **search: Unpack[SearchKeywords],
    ) -> None:
        search_with(SearchOptions(), given(search))  # refuses a value past its limit, before anything is loaded
        self._captioner: ClipCaptioner
        self._hub_model = find_hub_model(model)
        if self._hub_model:
            parts = {"weights": weights, "backbone": backbone, "encoder": encoder}
            options = HubOptions.of(self._hub_model, {"prompt": prompt, "precision": precision, **parts, **search})
            self._captioner = HubCaptioner(self._hub_model, options)
        else:
            check_no_prompt(model, prompt)
            define_classes(backbone, encoder)
            self._captioner = TrainedCaptioner(model, weights or {}, precision, given(search))
        self.num_frames = self._captioner.num_frames

    def caption(self, video: Video) -> str:
        """The caption of one video: a path, bytes, a binary file object, or uint8 RGB `(frames, height, width, 3)`."""
        return self._only(video, explained=False).captions[0]

    def rate(self, video: Video) -> RatedCaption:
        """The caption of one video, with its confidence."""
        return self._only(video, explained=False).rated[0]

    def explain(self, video: Video) -> Explanation:
        """The caption of one video, with the attention that each word paid to each frame."""
        if self._hub_model:
            self._hub_model.refuse(["explain"])
        return self._only(video, explained=True).explanation(name_of(video))

    def caption_all(self, videos: PathLike | Iterable[PathLike]) -> Iterator[tuple[str, str]]:
        """Yields `(video, caption)` for these files and the videos in these folders, `n_best` times each.

        A file that cannot be read is logged as an error and skipped.
        """
        return ((video, rated.caption) for video, rated in caption_videos(lambda: self, videos))

    def caption_clips(
        self, clips: Iterable[tuple[Clip, int]], explained: bool = False, measured: bool = False
    ) -> Iterator[ClipCaption | AbivirnetError]:
        return self._captioner.caption_clips(clips, explained, measured)

    def _only(self, video: Video, explained: bool) -> ClipCaption:
        with as_clip(video) as clip:
            (result,) = self.caption_clips([(clip, self.num_frames)], explained)
            if isinstance(result, AbivirnetError):
                raise result
        return result


def captioner_loader(
    model: Models, options: Mapping[str, Any], explain: PathLike | None = None
) -> Callable[[], VideoCaptioner]:
    """Runs the user's files here and now. A worker is sent their classes, and need not see the files."""
    options = given(options)
    if hub_model := find_hub_model(model):
        HubOptions.of(hub_model, options | {"explain": explain})  # which refuses what does not apply
    else:
        check_no_prompt(model, options.get("prompt"))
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
    for video, found in caption_files(load, find_clips(videos), scheduler, explain, overwrite):
        yield from ((video, rated) for rated in found.rated)


def caption_files(
    load: Callable[[], ClipCaptioner],
    files: Sequence[str],
    scheduler: str | None = None,
    explain: PathLike | None = None,
    overwrite: bool = False,
    measured: bool = False,
) -> Iterator[tuple[str, ClipCaption]]:
    """The same for what `find_clips` gave, with all that was found of each video."""
    if explain:
        check_picture(Path(explain), len(files))
        check_replaceable(Path(explain), overwrite)

    def caption_some(captioner: ClipCaptioner, files: Iterable[str]) -> Iterator[ClipCaption | AbivirnetError]:
        clips = [(Clip(Path(file)), captioner.num_frames) for file in files]
        return captioner.caption_clips(clips, bool(explain), measured)

    results = in_order(spread(load, caption_some, files, scheduler, CLIPS_PER_SEARCH))
    explanations = []
    for video, found in progress(zip(files, results, strict=True), "Captioning", "clip", len(files)):
        if isinstance(found, AbivirnetError):
            log.error(f"{found} Skipped.")
            continue
        yield video, found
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
