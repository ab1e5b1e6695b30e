"""One whole video to timed sentences."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from abivirnet.base.files import as_list
from abivirnet.base.messages import AbivirnetError, log, progress
from abivirnet.inference.clip_caption import ClipCaption
from abivirnet.inference.keywords import find_keywords, join_keywords
from abivirnet.inference.trained_models import BUNDLED, Models
from abivirnet.inference.video_captioner import VideoCaptioner
from abivirnet.report.cues import Cue, as_sentence
from abivirnet.report.pages import data_url
from abivirnet.video.clip import Clip
from abivirnet.video.shots import SHORTEST_BLANK, Piece, Shot, cut_into_pieces, find_shots

_BUNDLED_FRAMES_PER_SECOND = 0.6  # it was trained on 2 to 6 frames of clips of 10 to 30 seconds
_TRIM = 0.1  # seconds off each end of a piece: a cut is only known to within a frame or two
_LONGEST_CLIP = 30  # seconds: a video of one shot gets one sentence, up to this length
_FILLERS = frozenset({"a", "an", "the", "is", "are", "there", "some"})


class Incomplete(list[Cue]):
    """The cues of a video of which some part could not be read."""


def default_frames_per_second(model: Models) -> float | None:
    return _BUNDLED_FRAMES_PER_SECOND if as_list(model) == [BUNDLED] else None


def describe_videos(
    captioner: VideoCaptioner,
    videos: Sequence[Path],
    frames_per_second: float | None,
    default_rate: float | None = None,
) -> Iterator[list[Cue] | AbivirnetError]:
    """Each video's cues, or why it could not be read. Without `frames_per_second`, pieces get `default_rate`."""
    for video in videos:
        try:
            yield _describe(captioner, video, frames_per_second, default_rate)
        except AbivirnetError as error:
            yield error


def _describe(
    captioner: VideoCaptioner, video: Path, frames_per_second: float | None, default_rate: float | None
) -> list[Cue]:
    with progress(None, f"Finding shots in {video.name}", "s") as bar:

        def advance(seconds: float, length: float | None) -> None:
            bar.total = length and math.ceil(max(length, seconds))
            bar.update(int(seconds) - bar.n)

        shots = find_shots(video, advance)
    pieces = cut_into_pieces(shots)
    is_one_clip = len({piece.shot for piece in pieces}) == 1 and _covers(pieces, shots)
    if is_one_clip:  # so that it is read just as `caption` reads it
        pieces = [Piece(pieces[0].start, pieces[-1].end, pieces[0].shot)]
    if not pieces:
        log.warning(f"{video} is blank throughout, so it has no description.")
    clips = [_clip(video, piece, frames_per_second or default_rate, captioner.num_frames) for piece in pieces]
    if is_one_clip:
        clips = [(Clip(video), clips[0][1] if frames_per_second else captioner.num_frames)]
    captioned = progress(captioner.caption_clips(clips, explained=True), "Describing", "shot", len(pieces))
    results = [
        (piece, _cue(piece, result) if isinstance(result, ClipCaption) else result)
        for piece, result in zip(pieces, captioned, strict=True)
        if isinstance(result, AbivirnetError) or not result.is_blank
    ]
    faults = [(piece, result) for piece, result in results if not isinstance(result, Cue)]
    cues = merge_cues((piece.shot, result) for piece, result in results if isinstance(result, Cue))
    if faults and not cues:
        raise faults[0][1]
    for piece, fault in faults:
        log.error(f"{fault} There is no description from {piece.start:g} to {piece.end:g} s.")
    return Incomplete(cues) if faults else cues


def _covers(pieces: list[Piece], shots: list[Shot]) -> bool:
    """Whether they are all of a short video, with no blank stretch left out."""
    seconds = shots[-1].end - shots[0].start
    return seconds <= _LONGEST_CLIP and pieces[-1].end - pieces[0].start > seconds - SHORTEST_BLANK


def _clip(video: Path, piece: Piece, frames_per_second: float | None, most: int) -> tuple[Clip, int]:
    seconds = piece.end - piece.start
    trim = min(_TRIM, seconds / 4)
    # In pairs, since the backbone builds and keeps its kernels for each number of frames.
    frames = 2 * math.ceil(seconds * frames_per_second / 2) if frames_per_second else most
    return Clip(video, (piece.start + trim, piece.end - trim)), min(frames, most)


def _cue(piece: Piece, found: ClipCaption) -> Cue:
    picture = data_url(found.thumbnails[len(found.thumbnails) // 2].picture)
    caption, confidence = found.rated[0]
    keywords = () if found.embeddings is None else find_keywords(found.embeddings)
    return Cue(piece.start, piece.end, as_sentence(caption), confidence, picture, keywords=keywords)


def merge_cues(cues: Iterable[tuple[int, Cue]]) -> list[Cue]:
    """Joins touching cues that say the same. Within a shot, that includes one that only says less than the other."""
    merged: list[tuple[int, Cue]] = []
    for shot, cue in cues:
        if merged and merged[-1][1].end == cue.start:
            last_shot, last = merged[-1]
            before, now = map(_content, (last.text, cue.text))
            is_part = set(before) < set(now) or set(now) < set(before)
            if before == now or (shot == last_shot and is_part):
                merged.pop()
                surer = max(last, cue, key=lambda one: one.confidence)
                cue = replace(surer, start=last.start, end=cue.end, keywords=join_keywords(last.keywords, cue.keywords))
        merged.append((shot, cue))
    return [cue for _, cue in merged]


def _content(sentence: str) -> list[str]:
    return [word for word in re.findall(r"\w+", sentence.lower()) if word not in _FILLERS]
