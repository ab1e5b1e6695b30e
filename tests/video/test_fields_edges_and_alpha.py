"""What a player does to the stored frame; and that features of the stored frame are not used again."""

import struct
from pathlib import Path

import av
import numpy as np
import pytest

from abivirnet.data.features.identity import content_hash, content_key
from abivirnet.migration.frames import was_read_alike
from abivirnet.video import read_frames
from abivirnet.video.clip import Clip
from abivirnet.video.frames import map_first_frames
from tests.support import shots_of, texture, write_video


def keeps_its_features(path):
    """Those named by its content, and those of release d9a357f."""
    (by_content,) = {content_key(path, Path("cache")) == content_hash(path) for _ in ("afresh", "from the note")}
    return by_content, was_read_alike(Clip(path))


def write_transparent(codec, rotation=0):
    """Black throughout, with its left third alone opaque, and its middle third half so."""
    rgba = np.zeros((32, 96, 4), "uint8")
    rgba[..., 3] = np.repeat([255, 128, 0], 32)
    with av.open("v.webm", "w") as container:
        stream = container.add_stream(codec, 25, {"auto-alt-ref": "0", "g": "4"}, width=96, height=32)
        stream.codec_context.pix_fmt = "yuva420p"
        stream.set_display_rotation(rotation)
        for _ in range(12):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgba, "rgba")))
        container.mux(stream.encode())
    return Path("v.webm")


@pytest.mark.parametrize("codec", ["libvpx", "libvpx-vp9"])
@pytest.mark.parametrize("turns", [0, 1])
def test_a_transparent_webm_is_over_white(codec, turns):
    path = write_transparent(codec, 90 * turns)
    for frame in (*read_frames(path, 3), *map_first_frames(Clip(path), 2, np.copy)):
        np.testing.assert_allclose(np.rot90(frame, -turns)[16, 16::32, 0], [0, 127, 255], atol=4)
    assert [shot.blank for shot in shots_of(path)] == [False]
    assert keeps_its_features(path) == (False, False)


def with_clean_aperture(path, width, height, across, down):
    """Puts a `clap` box in the sample description. The header is last in the file, so no offset moves."""
    content = bytearray(path.read_bytes())
    box = struct.pack(">I4s8i", 40, b"clap", width, 1, height, 1, across, 1, down, 1)
    header = content.rindex(b"moov")
    names = (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd")
    starts = [content.index(name, header) - 4 for name in names]
    for start in (*starts, starts[-1] + 16):
        (size,) = struct.unpack_from(">I", content, start)
        struct.pack_into(">I", content, start, size + len(box))
    after_its_fields = starts[-1] + 16 + 86
    copy = path.with_stem("cropped")
    copy.write_bytes(content[:after_its_fields] + box + content[after_its_fields:])
    return copy


@pytest.mark.parametrize(("name", "codec", "turns"), [("v.mov", "libx264", 1), ("v.mp4", "libvpx-vp9", 0)])
def test_only_the_clean_aperture_is_shown(name, codec, turns):
    whole = write_video(name, [texture(0)], codec, prepare=lambda stream: stream.set_display_rotation(90 * turns))
    cropped = with_clean_aperture(whole, 100, 60, across=-4, down=2)
    with av.open(cropped) as source, av.open("cropped.mkv", "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0], opaque=True)
        packet = next(source.demux())
        packet.stream = stream
        copy.mux(packet)
    stored = np.rot90(read_frames(whole, 1)[0], -turns)
    for path in (cropped, Path("cropped.mkv")):
        assert np.array_equal(read_frames(path, 1)[0], np.rot90(stored[8:68, 10:110], turns))
        assert keeps_its_features(path) == (False, False)
    assert keeps_its_features(whole) == (True, True)


@pytest.mark.parametrize(("order", "first_line"), [("tff", 0), ("bff", 1)])
def test_an_interlaced_frame_shows_its_first_field(order, first_line):
    first = texture(0, grain=24)
    woven = np.roll(first, 24, axis=1)
    woven[first_line::2] = first[first_line::2]
    with av.open("v.mkv", "w") as container:
        options = {"qp": "1", "flags": "+ildct"}
        stream = container.add_stream("libx264", 25, options, width=128, height=72, pix_fmt="yuv422p")
        graph = av.filter.Graph()
        graph.link_nodes(
            graph.add("buffer", "video_size=128x72:pix_fmt=yuv422p:time_base=1/25"),
            graph.add("setfield", order),
            graph.add("buffersink"),
        )
        graph.vpush(av.VideoFrame.from_ndarray(woven, "rgb24").reformat(format="yuv422p"))
        container.mux(stream.encode(graph.vpull()) + stream.encode())
    assert np.abs(woven - first.astype(int)).mean() > 10
    assert np.abs(read_frames("v.mkv", 1)[0] - first.astype(int)).mean() < 2
    assert keeps_its_features(Path("v.mkv")) == (False, False)
