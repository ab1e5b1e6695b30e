"""One pass over a whole video, for a small picture of every moment and, if wanted, frames to caption."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

import av
import numpy as np

from abivirnet.video.blanks import is_blank
from abivirnet.video.clip import Clip, Span
from abivirnet.video.container import header_seconds, open_video, stated_seconds, stored_size, timed_frames
from abivirnet.video.display import Display
from abivirnet.video.mpeg import is_joined
from abivirnet.video.packets import decode_all
from abivirnet.video.sampling import middles
from abivirnet.video.sizes import is_large

Advance = Callable[[float, float | None], object]  # is told the seconds done, and the length if the file states it

_GLANCE_SIZE = (128, 72)
_GLANCE_GAP = 0.06  # the fewest seconds between two
_KEPT_GAP = 0.45
_KEPT_LINES = 224
_KEPT_BYTES = 50_000_000  # about a minute and a half


class Glance(NamedTuple):
    """A frame's start and end, with its small BGR picture unless it comes too soon after the last."""

    start: float
    end: float
    picture: np.ndarray | None


class Watcher(Protocol):
    """Whatever else wants the frames, so that they are decoded once."""

    def see(self, stream: av.VideoStream, start: float, frame: av.VideoFrame) -> None: ...

    def advance(self, until: float) -> None:
        """The last frame was on screen until then."""


def seconds_of(path: Path) -> float:
    """A video's length. It is decoded if its header does not tell."""
    stated = None if is_joined(path) else stated_seconds(path)
    return stated or max((glance.end for glance in Scan(path).glances()), default=0)


class Scan:
    """With `keeps_frames`, it holds two a second of what it has lately passed, so that they are not decoded twice."""

    def __init__(
        self, path: Path, advance: Advance = lambda *_: None, keeps_frames: bool = False, watcher: Watcher | None = None
    ) -> None:
        self.path = path
        self._watcher = watcher
        self._advance = advance
        self._length: float | None = None
        self._first = math.inf
        self._reached = 0.0
        self._keeps_frames = keeps_frames
        self._kept: deque[tuple[float, np.ndarray]] = deque()
        self._forgotten = -math.inf  # the time of the last frame that was let go

    @property
    def seconds(self) -> float:
        """From the first frame to as far as it has come."""
        return self._reached - self._first

    def report(self) -> None:
        self._advance(self._reached, self._length)

    def glances(self) -> Iterator[Glance]:
        with open_video(self.path) as stream:
            if not is_large(*stored_size(stream)):  # each thread would hold frames of its own
                stream.codec_context.thread_type = "AUTO"
            small = Display(stream)
            larger = Display(stream, most_lines=_KEPT_LINES)
            self._length = header_seconds(stream)
            looked = -math.inf
            # Every frame is decoded. Skipping B-frames saves a fifth, but the wider gaps hide cuts in moving footage.
            for start, end, frame in timed_frames(stream, decode_all(stream, Clip(self.path), warn=True)):
                self._first = min(self._first, start)
                self._reached = end
                if self._watcher:
                    self._watcher.see(stream, start, frame)
                picture = None
                if start >= looked + _GLANCE_GAP:
                    looked = start
                    picture = np.ascontiguousarray(small.glance(frame, _GLANCE_SIZE)[..., ::-1])
                    self._keep(start, frame, larger)
                    self.report()
                yield Glance(start, end, picture)
            if self._watcher:
                self._watcher.advance(self._reached)

    def frames(self, span: Span, count: int) -> np.ndarray | None:
        """Those nearest the middles of `count` equal parts of the span. None unless it holds enough of them."""
        start, end = span
        inside = [frame for seconds, frame in self._kept if start <= seconds < end and not is_blank(frame)]
        if start <= self._forgotten or len(inside) < count or len({frame.shape for frame in inside}) > 1:
            return None
        return np.stack([inside[index] for index in middles(len(inside), count)])

    def _keep(self, seconds: float, frame: av.VideoFrame, display: Display) -> None:
        if self._keeps_frames and (not self._kept or seconds >= self._kept[-1][0] + _KEPT_GAP):
            self._kept.append((seconds, picture := display(frame)))
            if len(self._kept) * picture.nbytes > _KEPT_BYTES:
                self._forgotten = self._kept.popleft()[0]
