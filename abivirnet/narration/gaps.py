"""The times in which a narrator may speak."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from abivirnet.narration.speech import Speech

MARGIN = 0.2  # seconds kept free on each side of speech, and between two lines


class Gap(NamedTuple):
    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start


class Gaps:
    def __init__(self, speech: Iterable[Speech], seconds: float, margin: float = MARGIN) -> None:
        self._free = [Gap(0.0, seconds)]
        self._margin = margin
        for one in speech:
            self.take(one.start, one.end)

    def take(self, start: float, end: float) -> None:
        start -= self._margin
        end += self._margin
        touched = self._touching(start, end)
        rests = (rest for gap in self._free[touched] for rest in (Gap(gap.start, start), Gap(end, gap.end)))
        self._free[touched] = [rest for rest in rests if rest.seconds > 0]

    def starting(self, earliest: float, latest: float) -> list[Gap]:
        """Those in which a line can start between these times, less their parts before the first."""
        return [Gap(max(gap.start, earliest), gap.end) for gap in self._free[self._touching(earliest, latest)]]

    def _touching(self, start: float, end: float) -> slice:
        first = bisect_right(self._free, start, key=lambda gap: gap.end)
        return slice(first, max(first, bisect_left(self._free, end, key=lambda gap: gap.start)))
