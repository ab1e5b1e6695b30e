"""Writes the described mix: alone, or as one more track of the video, whose other tracks are copied."""

import heapq
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import OutputContainer
from av.stream import Disposition, Stream

from abivirnet.base.messages import AbivirnetError, log
from abivirnet.narration.loudness import RATE
from abivirnet.narration.mix import layout_of, programme
from abivirnet.narration.timing import Timeline
from abivirnet.report.pages import as_valid_text
from abivirnet.video.container import open_video, start_seconds
from abivirnet.video.mpeg import is_joined
from abivirnet.video.sound import Track, encoded

Timed = Iterator[tuple[float, av.Packet]]


class Kind(NamedTuple):
    format: str
    codec: str
    options: dict[str, str]


_FAST_START = {"movflags": "faststart"}
SOUND_FILES = {".wav": Kind("wav", "pcm_s16le", {"rf64": "auto"}), ".m4a": Kind("mp4", "aac", _FAST_START)}
VIDEO_FILES = {
    ".mp4": Kind("mp4", "aac", _FAST_START),
    ".m4v": Kind("mp4", "aac", _FAST_START),
    ".mov": Kind("mov", "aac", _FAST_START),
    ".mkv": Kind("matroska", "aac", {}),
    ".webm": Kind("webm", "libopus", {}),
}

_BITS_A_CHANNEL = 80_000  # a second
_DESCRIPTION = Disposition.default | Disposition.visual_impaired | Disposition.descriptions
_TITLE = "Audio description"


def write_sound(target: Path, mix: Iterable[np.ndarray], layout: str) -> None:
    with _output(target, SOUND_FILES[target.suffix.lower()]) as output:
        stream = _new_sound(output, SOUND_FILES[target.suffix.lower()], layout)
        for _, packet in encoded(stream, mix):
            output.mux(packet)


def check_copy(video: Path, name: Path) -> None:
    """Tries the start of it, so that a wrong kind of file is refused before the long work."""
    kind = VIDEO_FILES[name.suffix.lower()]
    if is_joined(video):
        raise AbivirnetError(f"{video} is several recordings joined, each on its own clock. Convert it to MP4 first.")
    with open_video(video) as picture, _refusing(video, name), av.open(BytesIO(), "w", kind.format) as output:
        copies = {stream.index: _copy(output, stream) for stream in _copied_streams(picture.container)}
        for seconds, packet in _copied(picture.container, copies, Timeline()):
            output.mux(packet)
            if seconds > 1:
                break


def write_video(
    target: Path, video: Path, mix: Iterable[np.ndarray], track: Track | None, seconds: float, timeline: Timeline
) -> None:
    kind = VIDEO_FILES[target.suffix.lower()]
    with open_video(video) as picture, _refusing(video, target), _output(target, kind) as output:
        source = picture.container
        streams = _copied_streams(source)
        copies = {stream.index: _copy(output, stream) for stream in streams if stream.type == "video"}
        described = _new_sound(output, kind, layout_of(track))  # before the others, since browsers play the first
        described.disposition = _DESCRIPTION
        described.metadata.update(title=_TITLE, handler_name=_TITLE)
        if track and (language := source.streams[track.stream].language):
            described.metadata["language"] = language
        anew = []
        for stream in streams:
            if stream.type == "audio" and timeline.pauses:  # a gap between packets is not played as silence
                other = Track(stream.index, stream.codec_context.channels)
                sound = _new_sound(output, kind, layout_of(other))
                _label_like(sound, stream)
                anew.append(encoded(sound, programme(video, other, seconds, timeline)))
            elif stream.type != "video":
                copies[stream.index] = _copy(output, stream)
        output.metadata.update(_tags(source))
        output.set_chapters([_delayed(chapter, source, timeline) for chapter in source.chapters()])
        _report_data_tracks(video, source)
        tracks = _copied(source, copies, timeline), encoded(described, mix), *anew
        for _, packet in heapq.merge(*tracks, key=lambda timed: timed[0]):
            output.mux(packet)


def _output(target: Path, kind: Kind) -> OutputContainer:
    return av.open(str(target.absolute()), "w", kind.format, container_options=dict(kind.options))


@contextmanager
def _refusing(video: Path, target: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, av.FFmpegError) as error:
        if isinstance(error, OSError):  # such as a full disk, which `open_video` would blame on the video
            raise AbivirnetError(f"Cannot write in {target.parent}: {error.strerror}. Choose another place.") from None
        fix = "Convert it to MP4 first" if target.suffix.lower() == ".mkv" else "End --output with .mkv"
        raise AbivirnetError(
            f"The tracks of {video} cannot be copied into a {target.suffix} file "
            f"({getattr(error, 'strerror', error)}). {fix}, or write the sound alone as .m4a."
        ) from None


def _copied_streams(source: Any) -> list[Any]:
    return [stream for stream in source.streams if stream.type != "data"]


def _report_data_tracks(video: Path, source: Any) -> None:
    """An MP4 keeps its chapters in one, and they are copied by other means."""
    is_one_of_chapters = bool(source.chapters()) and "mp4" in source.format.name
    if (count := len(source.streams.data) - is_one_of_chapters) > 0:
        log.warning(f"{video} has {count} data track(s), such as a camera's sensor readings. They are not copied.")


def _copy(output: OutputContainer, stream: Any) -> Stream:
    copy = output.add_stream_from_template(stream, opaque=True)
    _label_like(copy, stream)
    if stream.type == "video":
        if stream.sample_aspect_ratio:
            copy.codec_context.sample_aspect_ratio = stream.sample_aspect_ratio
        if stream.codec_context.codec_tag == "hvc1":  # Apple's players refuse the muxer's own choice
            copy.codec_context.codec_tag = "hvc1"
    return copy


def _label_like(copy: Any, stream: Any) -> None:
    tags = _tags(stream)
    if "name" in tags:  # as MP4 gives a title back
        tags.setdefault("title", tags.pop("name"))
    copy.metadata.update(tags)
    copy.disposition = stream.disposition & ~Disposition.default if stream.type == "audio" else stream.disposition


def _tags(owner: Any) -> dict[str, str]:
    """Old files have some that are not UTF-8."""
    return {as_valid_text(name): as_valid_text(value) for name, value in owner.metadata.items()}


def _copied(source: Any, copies: dict[int, Stream], timeline: Timeline) -> Timed:
    """A picture waits by being shown longer, so that none has to be encoded again."""
    start = start_seconds(source)

    def moved(tick: int, base: Fraction) -> int:
        return tick + round((timeline.delay(float(tick * base) - start) - start) / base)

    reached = 0.0
    with suppress(av.EOFError, IndexError):  # see `demux`
        for packet in source.demux():
            if packet.size and packet.stream.index in copies:
                base = packet.time_base
                if packet.pts is not None and packet.duration and packet.stream.type != "audio":
                    packet.duration = moved(packet.pts + packet.duration, base) - moved(packet.pts, base)
                packet.pts = None if packet.pts is None else moved(packet.pts, base)
                packet.dts = None if packet.dts is None else moved(packet.dts, base)
                packet.stream = copies[packet.stream.index]
                reached = reached if packet.dts is None else float(packet.dts * base)
                yield reached, packet


def _delayed(chapter: Any, source: Any, timeline: Timeline) -> Any:
    base = chapter["time_base"]
    times = {name: max(float(chapter[name] * base) - start_seconds(source), 0) for name in ("start", "end")}
    return chapter | {name: round((time + timeline.delay(time)) / base) for name, time in times.items()}


def _new_sound(output: OutputContainer, kind: Kind, layout: str) -> Any:
    stream: Any = output.add_stream(kind.codec, RATE, layout=layout)
    stream.codec_context.bit_rate = _BITS_A_CHANNEL * stream.codec_context.channels
    if kind.codec == "aac":
        stream.codec_context.options["aac_coder"] = "fast"  # the bit rate is high enough to spare the search
    return stream
