"""The times of a span, as people name and write them."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from abivirnet.base.messages import AbivirnetError
from abivirnet.data.captions.names import find_name, plain
from abivirnet.video.clip import Span

_MILLISECONDS = ("ms", "msec", "millis", "milliseconds")
_UNITS = ("", "s", "sec", "secs", "second", "seconds", *_MILLISECONDS)
_START_NAMES, _END_NAMES = (
    tuple(edge + word + unit for edge in edges for unit in _UNITS for word in ("", "time", "timestamp"))
    for edges in (("start", "begin"), ("end", "stop", "finish"))
)
_OPPOSITES = (("start", "end"), ("start", "stop"), ("begin", "end"), ("from", "to"))
_IN_TIME = re.compile(rf"(t|time|timestamp|clip|segment|seg|offset|start|begin|end|stop|from|to)+({'|'.join(_UNITS)})")
_NUMBER = re.compile(r"\d[\d.,:]*")
_HUB_MSRVTT = {"video_id", "video", "start time", "end time"}


@dataclass(frozen=True)
class TimeColumns:
    """Unless `are_spans`, they may only say where clips were cut from. The whole file then tells."""

    start: str | None = None
    end: str | None = None
    are_spans: bool = True

    def read(self, cells: Mapping[str, str], where: str) -> tuple[Span | None, tuple[str, str] | None]:
        """A row's span, and its times as written if they may be no span."""
        start, end = (cells.get(name, "") if name is not None else "" for name in (self.start, self.end))
        names = plain(self.start or ""), plain(self.end or "")
        units = [1000 if name.endswith(_MILLISECONDS) else 1 for name in names]
        if self.are_spans:
            return read_span(start, end, where, units), None
        if not (_NUMBER.fullmatch(start) and _NUMBER.fullmatch(end)):  # such as dates
            return None, None
        with suppress(AbivirnetError):
            if all(map(_IN_TIME.fullmatch, names)):
                return read_span(start, end, where, units), (start, end)
        return None, (start, end)


def find_times(names: Sequence[str]) -> TimeColumns:
    start = find_name(names, _START_NAMES)
    end = find_name(names, _END_NAMES)
    if start and end:
        return TimeColumns(start, end, are_spans=not {name.lower() for name in names} >= _HUB_MSRVTT)
    for name in names:
        opposites = [plain(name).replace(*pair) for pair in _OPPOSITES if pair[0] in plain(name)]
        if other := find_name(names, opposites):
            return TimeColumns(name, other, are_spans=False)
    # Half a span is an error, but a lone `stop` or `begin` may be anything.
    return TimeColumns(start, end) if plain(start or end or "").startswith(("start", "end")) else TimeColumns()


def read_span(start: str, end: str, where: str, per_second: Sequence[int] = (1, 1)) -> Span | None:
    if not start and not end:
        return None
    if any(time.count(":") > 2 or ";" in time for time in (start, end)):
        raise AbivirnetError(
            f"{where}: the times {start!r} and {end!r} are timecodes, whose frames need a frame rate. "
            "Write seconds, as 62.5 or 00:01:02.5."
        )
    try:
        return seconds(start, per_second[0]), seconds(end, per_second[1])
    except ValueError:
        raise AbivirnetError(f"{where}: cannot read the times {start!r} and {end!r}. Write seconds, as 62.5.") from None


def seconds(text: str, per_second: int = 1) -> float:
    """A number of which `per_second` make a second, or `[hours:]minutes:seconds`."""
    if re.fullmatch(r"\d+,\d{3}", text):
        raise ValueError("either thousands or a decimal comma")
    parts = [float(part) for part in text.replace(",", ".").split(":")]
    if len(parts) == 1:
        return parts[0] / per_second
    return round(sum(part * 60**place for place, part in enumerate(reversed(parts))), 9)
