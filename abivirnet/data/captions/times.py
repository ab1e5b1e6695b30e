"""The times of a span, as people write them."""

import re

from abivirnet._messages import AbivirnetError
from abivirnet.video.clip import Span


def read_span(start: str, end: str, where: str, per_second: int = 1) -> Span | None:
    if not start and not end:
        return None
    if any(time.count(":") > 2 or ";" in time for time in (start, end)):
        raise AbivirnetError(
            f"{where}: the times {start!r} and {end!r} are timecodes, whose frames need a frame rate. "
            "Write seconds, as 62.5 or 00:01:02.5."
        )
    try:
        return seconds(start, per_second), seconds(end, per_second)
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
