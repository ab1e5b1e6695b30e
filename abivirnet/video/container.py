"""Opening a video file, and choosing its stream."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from abivirnet.base.messages import AbivirnetError
from abivirnet.video.sizes import check_size

VIDEO_EXTENSIONS = frozenset(
    {".3g2", ".3gp", ".3gpp", ".asf", ".avi", ".divx", ".dv", ".f4v", ".flv", ".gif", ".h264", ".h265", ".hevc"}
    | {".ivf", ".m2t", ".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"}
    | {".mxf", ".nut", ".ogm", ".ogv", ".qt", ".rm", ".rmvb", ".tod", ".ts", ".vob", ".webm", ".wmv", ".wtv"}
    | {".y4m"}
)

# PyAV 18 refuses tags that are not UTF-8 unless it is told. PyAV 19 takes them, and refuses this argument.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "surrogateescape"} if av.__version__.startswith("18.") else {}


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
            with av.open(source, "r", container_options=options, **_ANY_TAGS) as container:
                yield _best_stream(video_streams(container), path)
    except av.FFmpegError as error:
        raise AbivirnetError(f"{path} cannot be read as video ({error.strerror}). Check that it plays.") from None
    except OSError as error:
        raise AbivirnetError(f"Cannot read {path}: {error.strerror}.") from None


def stated_seconds(path: Path) -> float | None:
    with open_video(path) as stream:
        return header_seconds(stream)


def header_seconds(stream: av.VideoStream) -> float | None:
    """The length of its file, if that states one."""
    microseconds = getattr(stream.container, "duration", None) or 0
    return microseconds / 1e6 if microseconds > 0 else None


def start_seconds(container: av.container.InputContainer) -> float:
    """What the file's own clock reads when a player's starts."""
    return (container.start_time or 0) / av.time_base


def video_streams(container: av.container.Container) -> list[av.VideoStream]:
    """Those that can be decoded, less any cover picture."""
    decodable = (stream for stream in container.streams.video if stream.codec_context is not None)
    return [stream for stream in decodable if not stream.disposition & av.stream.Disposition.attached_pic]


def _best_stream(streams: list[av.VideoStream], path: Path) -> av.VideoStream:
    """The largest that moves. Muxers make the first one the default unasked, so only another's mark counts."""
    if not streams:
        raise AbivirnetError(f"{path} has no video that can be decoded: it may hold only sound. Name a video file.")
    defaults = [stream for stream in streams if stream.disposition & av.stream.Disposition.default]
    chosen = [] if streams[0] in defaults else defaults
    best = max(streams, key=lambda stream: (stream.frames != 1, stream in chosen, math.prod(stored_size(stream))))
    check_size(path, *stored_size(best))
    return best


def stored_size(stream: av.VideoStream) -> tuple[int, int]:
    return stream.codec_context.width, stream.codec_context.height


def first_tick(stream: av.VideoStream) -> int:
    """When a player's clock starts, in the stream's units. The sound may begin before the first frame."""
    start = getattr(stream.container, "start_time", None)
    if start is None or stream.start_time is None or not stream.time_base:
        return stream.start_time or 0
    return min(round(Fraction(start, av.time_base) / stream.time_base), stream.start_time)


def frame_seconds(stream: av.VideoStream, frame: av.VideoFrame) -> float | None:
    """When a player shows the frame, if the file says. AVI stores no display times."""
    time = frame.dts if stream.container.format.name == "avi" else frame.pts
    return None if time is None else (time - first_tick(stream)) * float(stream.time_base or 0)


def timed_frames(
    stream: av.VideoStream, frames: Iterable[av.VideoFrame]
) -> Iterator[tuple[float, float, av.VideoFrame]]:
    """Each frame with its start and end in seconds, which never run backwards."""
    usual = 1 / float(stream.average_rate or 25)
    start = 0.0
    end = 0.0
    for frame in frames:
        stated = frame_seconds(stream, frame)
        start = end if stated is None else max(start, stated)
        end = start + (frame.duration * float(stream.time_base or 0) or usual)
        yield start, end, frame


def demux(stream: av.VideoStream | av.AudioStream) -> Iterator[av.Packet]:
    assert isinstance(stream.container, av.container.InputContainer)
    # A cut-off file ends with FFmpeg's error. After the last packet, PyAV 18 may look for a track that began midway.
    with suppress(av.InvalidDataError, av.EOFError, IndexError):
        yield from (packet for packet in stream.container.demux(stream) if packet.size)
