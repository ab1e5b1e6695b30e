"""An axis of round numbers."""

import math
from collections.abc import Sequence
from typing import NamedTuple

_STEPS = 4


class Tick(NamedTuple):
    at: float  # from 0 to 1
    label: str


class Axis:
    """Covers the finite ones of these values, and does not run past `most`."""

    def __init__(self, values: Sequence[float], most: float = math.inf, least_step: float = 0) -> None:
        finite = [min(value, most) for value in values if math.isfinite(value)] or [0]
        low = min(finite)
        high = max(finite)
        rough = (high - low) / _STEPS if high - low > 1e-4 * abs(high) else max(abs(high), 1) / 10
        power = 10 ** math.floor(math.log10(rough))
        sizes = (1, 2, 5, 10) if least_step else (1, 2, 2.5, 5, 10)
        step = max(least_step, next(size * power for size in sizes if size * power >= rough))
        first = math.floor(low / step)
        last = math.ceil(high / step)
        if first == last:
            first, last = (first - 1, last) if (last + 1) * step > most else (first, last + 1)
        self._low = first * step
        self._high = last * step
        self.ticks = [Tick(self.place(number * step), f"{number * step:,g}") for number in range(first, last + 1)]

    def place(self, value: float) -> float:
        return (value - self._low) / (self._high - self._low)
