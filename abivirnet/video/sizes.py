"""The limit on a frame's size, and how the memory that large frames take is bounded."""

import math
import threading
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from abivirnet.base.messages import AbivirnetError

MAX_PIXELS = 16384 * 8192
_KEPT_PIXELS = 8192 * 4320
_SHARED_PIXELS = 4096 * 2304  # several decoders of up to 4K may run at once

_large_frames = threading.RLock()


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise AbivirnetError(f"{path} is {width}x{height}, over the limit of 16384x8192 pixels. Scale it down.")


def is_large(width: int, height: int) -> bool:
    return width * height > _SHARED_PIXELS


def room_for(width: int, height: int) -> AbstractContextManager[object]:
    """Large frames are decoded by one thread at a time."""
    return _large_frames if is_large(width, height) else nullcontext()


def reduction(width: int, height: int) -> int:
    """What the sides of a frame beyond 8K are divided by. No backbone sees as much as is left."""
    return 1 if width * height <= _KEPT_PIXELS else math.ceil(math.sqrt(width * height / _SHARED_PIXELS))
