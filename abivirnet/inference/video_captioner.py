"""From video files to sentences, with a model of ours or one from the Hub."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Unpack

from abivirnet.base.files import PathLike
from abivirnet.base.messages import AbivirnetError
from abivirnet.base.options import given
from abivirnet.inference.clip_caption import ClipCaption, ClipCaptioner, RatedCaption
from abivirnet.inference.hub.captioner import HubCaptioner
from abivirnet.inference.hub.options import HubOptions
from abivirnet.inference.hub.source import find_hub_model
from abivirnet.inference.many_clips import caption_files, find_clips
from abivirnet.inference.trained_captioner import TrainedCaptioner
from abivirnet.inference.trained_models import BUNDLED, Models, check_no_prompt, define_classes, search_with
from abivirnet.report.attention import Explanation
from abivirnet.search import SearchOptions
from abivirnet.search.options import SearchKeywords
from abivirnet.video.clip import Clip
from abivirnet.video.in_memory import Video, as_clip, name_of


class CaptionerKeywords(SearchKeywords, total=False):
    """What `VideoCaptioner` takes besides its model."""

    weights: Mapping[str, PathLike] | None
    precision: str
    backbone: PathLike | Iterable[PathLike]
    encoder: PathLike | Iterable[PathLike]
    prompt: str | None
    all_frames: bool


class VideoCaptioner:
    """A model, loaded once to caption many videos.

    Args:
        model: A model's or a run's folder, `"bundled"`, `"latest"`, or a list of them for an ensemble. It may also be
            the name or folder of a [model from the Hub](captioning.md#models-from-the-hub).
        weights: Maps backbone names to weights that have moved since training.
        precision: `"auto"`, which is [int8](deploying.md#int8) on a CPU; or `"int8"`, `"float32"` or `"bfloat16"`.
        backbone: The Python file, or files, that define the model's backbones, if they are your own.
        encoder: The file that defines its encoder, if that is your own.
        prompt: The prompt for a model from the Hub.
        all_frames: Has the bundled model look at [all its frames](captioning.md#frames), which is slower.
        search: Fields of `SearchOptions`, which override the model's own.
    """

    def __init__(
        self,
        model: Models = BUNDLED,
        weights: Mapping[str, PathLike] | None = None,
        precision: str = "auto",
        *,
        backbone: PathLike | Iterable[PathLike] = (),
        encoder: PathLike | Iterable[PathLike] = (),
        prompt: str | None = None,
        all_frames: bool = False,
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
            self._captioner = TrainedCaptioner(model, weights or {}, precision, given(search), all_frames)
        self.num_frames = self._captioner.num_frames
        self.by_need = self._captioner.by_need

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
        for video, found in caption_files(lambda: self, find_clips(videos)):
            yield from ((video, caption) for caption in found.captions)

    def caption_clips(
        self,
        clips: Iterable[tuple[Clip, int]],
        explained: bool = False,
        measured: bool = False,
        detailed_above: float = math.inf,
    ) -> Iterator[ClipCaption | AbivirnetError]:
        return self._captioner.caption_clips(clips, explained, measured, detailed_above)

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
