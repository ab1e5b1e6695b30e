"""When each line of a script is heard, and where the video waits for one."""

import textwrap
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, zip_longest
from typing import NamedTuple

from abivirnet.base.messages import AbivirnetError
from abivirnet.narration.gaps import MARGIN, Gaps
from abivirnet.narration.script import Line
from abivirnet.narration.speech import Speech
from abivirnet.narration.voice import Voice
from abivirnet.report.cues import clock

_TOLERANCE = 0.05  # seconds that a line may be too long


class Pause(NamedTuple):
    at: float  # in the video as it was given
    seconds: float
    line: int  # the number of the one that it waits for


class Timeline:
    """From a time in the video as it was given to one in the narrated video."""

    def __init__(self, pauses: Sequence[Pause] = ()) -> None:
        self.pauses = pauses
        self._times = [pause.at for pause in pauses]
        self._lines = [pause.line for pause in pauses]
        self._delays = [0.0, *accumulate(pause.seconds for pause in pauses)]

    def delay(self, seconds: float) -> float:
        return self._delays[bisect_left(self._times, seconds)]

    def delay_of_line(self, number: int) -> float:
        """Not by its time, at which both the last line's pause and its own may be."""
        return self._delays[bisect_left(self._lines, number)]


def check_fit(
    lines: Sequence[Line], places: Sequence[str], voice: Voice, speech: Sequence[Speech], seconds: float, extended: bool
) -> None:
    """Names every line of an edited script that cannot be said whole."""
    faults = []
    for line, place, (room, cause) in zip(lines, places, _rooms(lines, speech, seconds), strict=True):
        if line.start >= seconds:
            faults.append(f"{place} starts after the video's end at {clock(seconds)}")
        elif not voice.can_read(line.text):
            faults.append(f"{place} is in an alphabet that needs another --voice")
        elif not extended and (needed := voice.seconds(line.text)) > room + _TOLERANCE:
            quoted = textwrap.shorten(line.text, 60, placeholder="...")
            faults.append(f'{place} takes {needed:.1f} s, but {cause} after {room:.1f} s: "{quoted}"')
    if faults:
        raise AbivirnetError(
            f"{len(faults):,} line(s) do not fit, so nothing was written. Shorten or move them, raise --rate, or add "
            "--extended." + "".join(f"\n  {fault}" for fault in faults)
        )


def timeline_for(lines: Sequence[Line], voice: Voice, speech: Sequence[Speech], seconds: float) -> Timeline:
    """For an extended description. The video waits at a line's end time, or sooner if someone speaks."""
    pauses = []
    for number, (line, (room, _)) in enumerate(zip(lines, _rooms(lines, speech, seconds), strict=True)):
        given = min(room, line.end - line.start)
        if (needed := voice.seconds(line.text)) > given + _TOLERANCE:
            pauses.append(Pause(line.start + given, needed - given + MARGIN, number))
    return Timeline(pauses)


def _rooms(lines: Sequence[Line], speech: Sequence[Speech], seconds: float) -> Iterator[tuple[float, str]]:
    """For each line, how long it may be, and what comes then."""
    gaps = Gaps(speech, seconds, margin=0)
    for line, following in zip_longest(lines, lines[1:]):
        own = gaps.starting(line.start, line.start + _TOLERANCE)
        end = own[0].end if own else line.start
        if following and following.start < end:
            yield following.start - line.start, "the next line starts"
        else:
            yield end - line.start, "the video ends" if end >= seconds else "someone speaks"
