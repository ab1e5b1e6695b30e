"""Opening a video file, and turning its frames into pictures as a player shows them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from abivirnet._messages import AbivirnetError

VIDEO_EXTENSIONS = frozenset(
    {".3gp", ".avi", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".ts"}
    | {".webm", ".wmv"}
)
MAX_PIXELS = 16384 * 8192


@contextmanager
def open_video(path: Path) -> Iterator[av.VideoStream]:
    """Yields the file's video stream. FFmpeg's errors inside the block become plain messages."""
    if not path.is_file():
        raise AbivirnetError(
            f"{path} {'is not a plain file' if path.exists() else 'does not exist'}. Name a video file."
        )
    if path.stat().st_size == 0:
        raise AbivirnetError(f"{path} is empty (0 bytes). Copy or download it again.")
    try:
        # FFmpeg gets a descriptor and no other protocol, so neither a name nor a playlist can open anything else.
        with path.open("rb", buffering=0) as file:
            source, options = ("fd:", {"fd": str(file.fileno())}) if os.name == "posix" else (file, {})
            options["protocol_whitelist"] = "fd"
            with av.open(source, "r", container_options=options, metadata_errors="replace") as container:
                yield _main_stream(container.streams.video, path)
    except av.FFmpegError as error:
        raise AbivirnetError(f"{path} cannot be read as video ({error.strerror}). Check that it plays.") from None
    except OSError as error:
        raise AbivirnetError(f"Cannot read {path}: {error.strerror}.") from None


def _main_stream(streams: tuple[av.VideoStream, ...], path: Path) -> av.VideoStream:
    for stream in streams:
        if stream.codec_context is None or stream.disposition & av.stream.Disposition.attached_pic:
            continue
        check_size(path, stream.width, stream.height)
        return stream
    raise AbivirnetError(f"{path} has no video that can be decoded: it may hold only sound. Name a video file.")


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise AbivirnetError(f"{path} is {width}x{height}, over the limit of 16384x8192 pixels. Scale it down.")


class Display:
    """Converts one stream's frames to upright RGB with square pixels, all at the size that the stream starts with."""

    def __init__(self, stream: av.VideoStream) -> None:
        pixel_shape = min(max(stream.sample_aspect_ratio or Fraction(1), Fraction(1, 4)), Fraction(4))
        self._size = (max(1, round(stream.width * pixel_shape)), stream.height) if stream.height else (None, None)
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> np.ndarray:
        width, height = self._size
        picture = self._reformatter.reformat(frame, width, height, "rgb24", threads=1).to_ndarray()
        return np.rot90(picture, round(frame.rotation / 90))
