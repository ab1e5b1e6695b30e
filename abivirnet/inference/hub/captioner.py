"""A video-language model on clips."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from abivirnet.base.messages import AbivirnetError, log
from abivirnet.data.features.extraction import decode_ahead
from abivirnet.inference.clip_caption import ClipCaption
from abivirnet.inference.hub.network import Network
from abivirnet.inference.hub.options import HubOptions
from abivirnet.inference.hub.sentences import first_sentence, whole_sentences
from abivirnet.inference.hub.source import HubModel
from abivirnet.video.blanks import map_shown_frames
from abivirnet.video.clip import Clip
from abivirnet.video.container import stated_seconds
from abivirnet.video.movement import Movement, measure_movement
from abivirnet.video.pictures import is_picture_file
from abivirnet.video.thumbnails import Thumbnail, thumbnail

_LONGEST_SIDE = 1024


class _Shown(NamedTuple):
    frames: np.ndarray
    seconds: float
    thumbnails: list[Thumbnail]
    movement: Movement | None


class HubCaptioner:
    """With `one_sentence`, it keeps the first, bare, as a caption to train on."""

    num_frames = 8
    by_need = False

    def __init__(self, model: HubModel, options: HubOptions, one_sentence: bool = False) -> None:
        self._network = Network(model, options.prompt, options.precision)
        self._most_tokens = options.max_length
        self._one_sentence = one_sentence

    def caption_clips(
        self,
        clips: Iterable[tuple[Clip, int]],
        explained: bool = False,
        measured: bool = False,
        detailed_above: float = math.inf,
    ) -> Iterator[ClipCaption | AbivirnetError]:
        for (clip, _), shown in decode_ahead(clips, lambda job: _read(*job, explained, measured)):
            if isinstance(shown, AbivirnetError):
                yield shown
            elif shown is None:
                yield ClipCaption.of_blank()
            else:
                yield self._caption(clip, shown)

    def _caption(self, clip: Clip, shown: _Shown) -> ClipCaption | AbivirnetError:
        try:
            answer = self._network.answer(shown.frames, shown.seconds, self._most_tokens, self._one_sentence)
        except (ValueError, RuntimeError) as error:  # such as frames of a shape that it cannot take, or no memory
            return AbivirnetError(f"The model failed on {clip.path} ({error}). Try another model or --prompt.")
        shorten = first_sentence if self._one_sentence else whole_sentences
        caption = shorten(answer.text, answer.is_cut_off)
        if not caption:
            return AbivirnetError(f"The model said nothing of {clip.path}. Try another --prompt.")
        if answer.is_cut_off:
            ending = " ".join(caption.split()[-4:])
            log.warning(f'The caption of {clip.path} was stopped at {self._most_tokens} tokens, and ends "{ending}".')
        found = ClipCaption([caption], [answer.confidence], caption.split(), None, shown.thumbnails)
        return found.with_movement(shown.movement)


def _read(clip: Clip, most_frames: int, thumbnails: bool, measured: bool) -> _Shown | None:
    """A frame a second, which is what SmolVLM was trained on. None for a blank clip."""
    seconds = _seconds(clip)
    count = min(math.ceil(seconds), most_frames) if seconds else most_frames
    timed = map_shown_frames(clip, count, _not_huge)
    if not timed:
        return None
    small = [Thumbnail(time, thumbnail(frame)) for time, frame in timed if thumbnails]
    movement = measure_movement(clip) if measured else None
    return _Shown(np.stack([frame for _, frame in timed]), seconds or len(timed), small, movement)


def _seconds(clip: Clip) -> float | None:
    if clip.span:
        return clip.span[1] - clip.span[0]
    if clip.frames is not None or clip.path.is_dir() or is_picture_file(clip.path):
        return None
    return stated_seconds(clip.path)


def _not_huge(frame: np.ndarray) -> np.ndarray:
    picture = Image.fromarray(frame)
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return np.asarray(picture)
