"""Decoding WebM's transparency, which is kept beside the picture, where only libvpx looks."""

from collections.abc import Iterator
from contextlib import suppress

import av
from av.packet import PacketSideData, packet_sidedata_type_from_literal
from av.sidedata.sidedata import Type

_LIBVPX = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
_COLOUR_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")


def has_alpha_beside(stream: av.VideoStream) -> bool:
    is_marked = any(name.lower() == "alpha_mode" and value == "1" for name, value in stream.metadata.items())
    return is_marked and _LIBVPX.get(stream.codec_context.name) in av.codecs_available


def decoder_of(stream: av.VideoStream) -> av.VideoCodecContext:
    """The stream's own, unless that would drop its alpha."""
    if not has_alpha_beside(stream):
        return stream.codec_context
    decoder = av.CodecContext.create(_LIBVPX[stream.codec_context.name], "r")
    assert isinstance(decoder, av.VideoCodecContext)
    for tag in _COLOUR_TAGS:
        setattr(decoder, tag, getattr(stream.codec_context, tag))
    return decoder


def with_orientation(stream: av.VideoStream, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
    """Only the stream's own decoder knows which way is up. It is asked once, and the packets tell libvpx."""
    frames: list[av.VideoFrame] = []
    for packet in packets:
        with suppress(av.FFmpegError):
            frames = frames or stream.codec_context.decode(packet)
        if frames and (matrix := frames[0].side_data.get(Type.DISPLAYMATRIX)):
            kind = packet_sidedata_type_from_literal("display_matrix")
            side_data = PacketSideData(kind, matrix.buffer_size)  # type: ignore[call-arg]
            side_data.update(bytes(matrix))
            packet.set_sidedata(side_data)
        yield packet
