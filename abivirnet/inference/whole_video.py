"""One whole video to timed sentences."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice, tee
from pathlib import Path

import numpy as np
from tqdm import tqdm

from abivirnet.base.messages import AbivirnetError, log, progress
from abivirnet.inference.clip_caption import ClipCaption
from abivirnet.inference.video_captioner import VideoCaptioner
from abivirnet.report.cues import Cue, as_sentence
from abivirnet.report.embeddings import clip_embedding, packed, unpacked
from abivirnet.report.pages import data_url
from abivirnet.video.clip import Clip
from abivirnet.video.scan import Advance, Scan, Watcher
from abivirnet.video.shots import LONGEST, SHORTEST_BLANK, Piece, cut_into_pieces, find_shots

_BY_NEED_PER_SECOND = 0.6  # the frames to choose from. The bundled model was trained on 2 to 6 of a clip
_TRIM = 0.1  # seconds off each end of a piece: a cut is only known to within a frame or two
_LONGEST_CLIP = 30  # seconds: a video of one shot gets one sentence, up to this length
_FILLERS = frozenset({"a", "an", "the", "is", "are", "there", "some"})


class Incomplete(list[Cue]):
    """The cues of a video of which some part could not be read."""


Describe = Callable[[VideoCaptioner, Path, Advance, float | None], list[Cue]]


def describe_videos(
    captioner: VideoCaptioner, videos: Sequence[Path], describe: Describe, frames_per_second: float | None
) -> Iterator[list[Cue] | AbivirnetError]:
    """Each video's cues, or why it could not be read."""
    for video in videos:
        with showing_progress(video) as advance:
            try:
                cues: list[Cue] | AbivirnetError = describe(captioner, video, advance, frames_per_second)
            except AbivirnetError as error:
                cues = error
        yield cues


@contextmanager
def showing_progress(video: Path) -> Iterator[Advance]:
    with progress(None, f"Describing {video.name}", "s") as bar:
        yield partial(_show, bar)


def _show(bar: tqdm, seconds: float, length: float | None) -> None:
    bar.total = length and math.ceil(max(length, seconds))
    bar.update(int(seconds) - bar.n)


def describe_video(
    captioner: VideoCaptioner,
    video: Path,
    advance: Advance,
    frames_per_second: float | None = None,
    watcher: Watcher | None = None,
    detailed_above: float = math.inf,
) -> list[Cue]:
    """Pieces are captioned while the later ones are being found. `advance` is called often, and may raise to stop."""
    scan = Scan(video, advance, captioner.by_need, watcher)
    pieces, to_read = tee(_pieces(scan, captioner, frames_per_second))
    captioned = captioner.caption_clips((job for _, job in to_read), explained=True, detailed_above=detailed_above)
    results: list[tuple[Piece, Cue | AbivirnetError]] = []
    for result, (piece, _) in zip(captioned, pieces, strict=True):
        if isinstance(result, AbivirnetError):
            results.append((piece, result))
        elif not result.is_blank:
            results.append((piece, _cue(piece, result)))
        scan.report()
    if not results:
        log.warning(f"{video} is blank throughout, so it has no description.")
    faults = [(piece, result) for piece, result in results if not isinstance(result, Cue)]
    switches = {piece.start for piece, _ in results if piece.is_switch}
    cues = merge_cues(((piece.shot, result) for piece, result in results if isinstance(result, Cue)), switches)
    if faults and not cues:
        raise faults[0][1]
    for piece, fault in faults:
        log.error(f"{fault} There is no description from {piece.start:g} to {piece.end:g} s.")
    return Incomplete(cues) if faults else cues


def _pieces(
    scan: Scan, captioner: VideoCaptioner, frames_per_second: float | None
) -> Iterator[tuple[Piece, tuple[Clip, int]]]:
    """Each with its clip, and how many frames to take of that."""

    def frames(piece: Piece, rate: float | None) -> int:
        if not rate:
            return captioner.num_frames
        step = 1 if captioner.by_need else 2  # Keras builds and keeps kernels for each number of frames
        wanted = step * math.ceil((piece.end - piece.start) * rate / step)
        return min(max(wanted, 2), captioner.num_frames)

    pieces = cut_into_pieces(find_shots(scan))
    first = list(islice(pieces, math.ceil(_LONGEST_CLIP / LONGEST) + 1))
    if _are_one_clip(first, scan):  # so that it is read just as `caption` reads it
        whole = first[0]._replace(end=first[-1].end)
        yield whole, (Clip(scan.path), frames(whole, frames_per_second))
        return
    for piece in chain(first, pieces):
        count = frames(piece, _BY_NEED_PER_SECOND if captioner.by_need else frames_per_second)
        trim = min(_TRIM, (piece.end - piece.start) / 4)
        span = piece.start + trim, piece.end - trim
        yield piece, (Clip(scan.path, span, scan.frames(span, count)), count)


def _are_one_clip(pieces: list[Piece], scan: Scan) -> bool:
    """Whether they are one shot, and all of a short video, with no blank stretch left out."""
    if len({piece.shot for piece in pieces}) != 1:
        return False
    return scan.seconds <= _LONGEST_CLIP and pieces[-1].end - pieces[0].start > scan.seconds - SHORTEST_BLANK


def _cue(piece: Piece, found: ClipCaption) -> Cue:
    picture = data_url(found.thumbnails[len(found.thumbnails) // 2].picture)
    caption, confidence = found.rated[0]
    embedding = b"" if found.embeddings is None else packed(clip_embedding(found.embeddings))
    return Cue(
        piece.start, piece.end, as_sentence(caption), confidence, picture, embedding=embedding, detailed=found.detailed
    )


def merge_cues(cues: Iterable[tuple[int, Cue]], switches: Collection[float] = ()) -> list[Cue]:
    """Joins touching cues that say the same. Within a shot, that includes one that only says less than the other.

    Slides all get much the same sentence, so nothing is joined across the times in `switches`.
    """
    merged: list[tuple[int, Cue]] = []
    for shot, cue in cues:
        if merged and merged[-1][1].end == cue.start and cue.start not in switches:
            last_shot, last = merged[-1]
            before, now = map(content_words, (last.text, cue.text))
            is_part = set(before) < set(now) or set(now) < set(before)
            if before == now or (shot == last_shot and is_part):
                merged.pop()
                surer = max(last, cue, key=lambda one: one.confidence)
                cue = replace(surer, start=last.start, end=cue.end, embedding=_mean_embedding(last, cue))
        merged.append((shot, cue))
    return [cue for _, cue in merged]


def _mean_embedding(*cues: Cue) -> bytes:
    """Weighted by time."""
    if not all(cue.embedding for cue in cues):
        return b""
    total = np.array([cue.end - cue.start for cue in cues]) @ unpacked([cue.embedding for cue in cues])
    return packed(total / np.linalg.norm(total))


def content_words(sentence: str) -> list[str]:
    return [word for word in re.findall(r"\w+", sentence.lower()) if word not in _FILLERS]
