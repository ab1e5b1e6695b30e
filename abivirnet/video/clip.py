"""Where a clip's frames are."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

Span = tuple[float, float]  # seconds from the start of a video


class Clip(NamedTuple):
    """A video file, a picture or a folder of frames; or, with `span`, a part of a video file.

    With `frames`, it is those: either a few of the span's, or a clip in memory that `path` only names in messages.
    """

    path: Path
    span: Span | None = None
    frames: np.ndarray | None = None
    whole: bool = False  # frames beyond 8K keep their size
