"""Colour, orientation, streams and time; and which of release d9a357f's cached features those outdate."""

import shutil
import struct
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from abivirnet import load_settings
from abivirnet.commands.extract import extract
from abivirnet.data.features import identity
from abivirnet.data.features.store import clip_file_name
from abivirnet.migration.features import earlier_name
from abivirnet.migration.frames import was_read_alike
from abivirnet.video import read_frames, sizes
from abivirnet.video.clip import Clip
from abivirnet.video.frames import map_frames
from tests.support import (
    SHARED,
    frame_numbers,
    needs_shared,
    numbered_frame,
    shots_of,
    texture,
    write_planes,
    write_video,
)


def numbers(path, span, count=3):
    return frame_numbers(map_frames(Clip(Path(path), span), count, lambda frame: frame))


def write_yuv(path, rgb, red, blue, size=(16, 16), **tags):
    """One colour, from its non-linear RGB and a standard's luma weights, in 10 bits."""
    luma = red * rgb[0] + (1 - red - blue) * rgb[1] + blue * rgb[2]
    values = 64 + 876 * luma, 512 + 448 * (rgb[2] - luma) / (1 - blue), 512 + 448 * (rgb[0] - luma) / (1 - red)
    return write_planes(path, values, size, **tags)


def pq(nits):
    power = (nits / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg(nits):
    scene = nits / 1000 * (nits @ [0.2627, 0.678, 0.0593] / 1000) ** (1 / 1.2 - 1)
    return np.where(
        scene < 1 / 12, np.sqrt(3 * scene), 0.17883277 * np.log(np.abs(12 * scene - 0.28466892)) + 0.5599107
    )


@pytest.mark.parametrize(("curve", "transfer"), [(pq, 16), (hlg, 18)])
def test_hdr_has_the_colours_that_it_was_made_from(curve, transfer):
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])

    def shown(light):
        tags = {"color_trc": transfer, "color_primaries": 9, "colorspace": 9}
        return read_frames(write_yuv("hdr.mkv", curve(203 * to_bt2020 @ light), 0.2627, 0.0593, **tags), 1)[0, 8, 8]

    for colour in np.array([[200, 60, 50], [60, 180, 90], [128, 128, 128]]):
        np.testing.assert_allclose(shown((colour / 255) ** 2.2), colour, atol=4)
    assert 235 < shown(np.ones(3))[0] < shown(np.full(3, 2))[0] and not was_read_alike(Clip(Path("hdr.mkv")))


@pytest.mark.parametrize(("size", "weights"), [((1280, 16), (0.2126, 0.0722)), ((720, 16), (0.299, 0.114))])
def test_untagged_video_has_the_matrix_of_its_size(size, weights):
    path = write_yuv("v.mkv", np.array([40, 200, 60]) / 255, *weights, size)
    np.testing.assert_allclose(read_frames(path, 1)[0, 8, 8], [40, 200, 60], atol=2)
    assert was_read_alike(Clip(path)) == (size[0] == 720)


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((0, 1, 1, 0), lambda picture: picture.swapaxes(0, 1)),
        ((0, -1, -1, 0), lambda picture: picture[::-1, ::-1].swapaxes(0, 1)),
    ],
)
def test_a_mirrored_display_matrix(matrix, shown):
    def packed(a, b, c, d):
        return struct.pack(">9i", a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30)

    plain = write_video("plain.mp4", [texture(0)])
    before, _, after = plain.read_bytes().rpartition(packed(1, 0, 0, 1))  # the track's, after the movie's
    Path("mirrored.mp4").write_bytes(before + packed(*matrix) + after)
    assert np.array_equal(read_frames("mirrored.mp4", 1)[0], shown(read_frames(plain, 1)[0]))
    assert was_read_alike(Clip(plain)) and not was_read_alike(Clip(Path("mirrored.mp4")))


def test_what_is_transparent_is_white_and_an_animation_has_its_frames():
    Image.fromarray(np.array([[[255, 0, 0, 0], [0, 0, 0, 255], [0, 0, 0, 128]]], "uint8")).save("logo.png")
    assert read_frames("logo.png", 1)[0, 0].tolist() == [[255] * 3, [0] * 3, [127] * 3]
    first, *rest = (Image.fromarray(numbered_frame(number)) for number in range(4))
    first.save("moves.webp", save_all=True, append_images=rest, lossless=True, duration=[100, 700, 100, 100])
    first.convert("RGBA").save("opaque.png")
    assert frame_numbers(read_frames("moves.webp", 3)) == [0, 1, 3]
    assert [was_read_alike(Clip(Path(name))) for name in ("logo.png", "moves.webp", "opaque.png")] == [0, 0, 1]


def test_the_largest_stream_is_taken():
    with av.open("two.mp4", "w") as container:
        streams = [container.add_stream("libx264", rate=25, width=side, height=side) for side in (16, 64)]
        for stream in streams:
            for _ in range(2):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(texture(0), "rgb24")))
            container.mux(stream.encode())
    assert read_frames("two.mp4", 2).shape == (2, 64, 64, 3) and not was_read_alike(Clip(Path("two.mp4")))


def test_time_starts_with_the_sound_that_comes_first():
    with av.open("late.mkv", "w") as container:
        video = container.add_stream("libx264", rate=25, width=96, height=32)
        sound = container.add_stream("pcm_s16le", rate=8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), "int16"), layout="mono")
        silence.sample_rate, silence.pts = 8000, 0
        container.mux(sound.encode(silence))
        for number in range(50):
            frame = av.VideoFrame.from_ndarray(numbered_frame(number), "rgb24")
            frame.pts, frame.time_base = 50 + number, Fraction(1, 25)
            container.mux(video.encode(frame))
        container.mux(video.encode())
    assert numbers("late.mkv", (3, 3.2)) == [25, 27, 29]
    shots = shots_of(Path("late.mkv"))
    assert (shots[0].start, shots[-1].end) == pytest.approx((2, 4))
    assert was_read_alike(Clip(Path("late.mkv"))) and not was_read_alike(Clip(Path("late.mkv"), (3, 4)))


def test_a_span_that_ends_far_past_its_video_is_doubted(caplog):
    assert numbers(write_video("v.mp4", 50), (0, 3), 2) == [0, 49] and not caplog.text
    assert numbers("v.mp4", (0, 1500), 2) == [0, 49] and "ends at 2.0 s, and a span at 1500 s" in caplog.text


def test_a_transport_stream_with_far_keyframes():
    options = {"g": "30", "sc_threshold": "0", "keyint_min": "30"}
    path = write_video("slow.ts", 150, times=range(0, 150_000, 1000), options=options)
    assert [numbers(path, (start, start + 3)) for start in (20, 80, 148)] == [[20, 21, 22], [80, 81, 82], [148, 149]]


def test_joined_transport_streams_play_on(caplog):
    parts = [[numbered_frame(100 * part + number) for number in range(100)] for part in range(3)]
    content = b"".join(write_video("part.ts", frames, options={"g": "20"}).read_bytes() for frames in parts)
    Path("joined.ts").write_bytes(content)
    assert numbers("joined.ts", None, 4) == [0, 99, 199, 299]
    assert [numbers("joined.ts", span) for span in ((3.6, 4.44), (10, 10.2))] == [[90, 100, 110], [250, 252, 254]]
    assert shots_of(Path("joined.ts"))[-1].end == pytest.approx(12) and not caplog.text
    assert was_read_alike(Clip(Path("part.ts"))) and not was_read_alike(Clip(Path("joined.ts")))


@pytest.mark.parametrize(("name", "first_packet"), [("cut.mp4", 0), ("cut.mkv", 7), ("cut.ts", 7)])
def test_a_file_trimmed_by_copying_is_not_damaged(name, first_packet, caplog):
    source = write_video("whole.mp4", 100, options={"g": "50", "sc_threshold": "0"})
    with av.open(str(source)) as whole, av.open(name, "w") as cut:
        stream = cut.add_stream_from_template(whole.streams.video[0])
        for packet in [packet for packet in whole.demux() if packet.size][first_packet:]:
            shift = 0 if first_packet else round(1.6 / packet.time_base)  # an edit list hides what is before 0
            packet.pts, packet.dts, packet.stream = packet.pts - shift, packet.dts - shift, stream
            cut.mux(packet)
    assert numbers(name, None, 2) == [50 if first_packet else 40, 99]
    shots_of(Path(name))
    assert "damaged" not in caplog.text


def test_frames_beyond_the_limit_are_reduced_for_backbones_only(monkeypatch):
    monkeypatch.setattr(sizes, "_KEPT_PIXELS", 5000)
    monkeypatch.setattr(sizes, "_SHARED_PIXELS", 2500)
    Image.fromarray(texture(0)).save("p.png")
    for path in (write_video("v.mp4", [texture(0)] * 4, options={"g": "1"}), Path("p.png")):
        assert set(map_frames(Clip(path), 4, np.shape)) == {(36, 64, 3)}
        assert read_frames(path, 1).shape == (1, 72, 128, 3)


def test_features_follow_a_video_and_only_outdated_ones_of_the_release_are_made_again(caplog):
    write_video("a/videos/plain.mp4", 2)
    write_video("a/videos/wide.mp4", [texture(0, 16, 1280)])

    def extracted(project):
        caplog.clear()
        extract(load_settings(VIDEOS=f"{project}/videos", FEATURE_NAMES="pixels", CACHE_PATH=f"{project}/cache"))
        return caplog.text.partition("Features: ")[2].strip()

    caplog.set_level("INFO")
    extracted("a")
    (folder,) = Path("a/cache/features/v1").iterdir()
    for video in Path("a/videos").iterdir():
        now = folder / clip_file_name(Clip(video), Path("a/cache/features"))
        now.rename(now.with_stem(earlier_name(Clip(video))))
    assert extracted("a") == "1 clips cached, 1 to extract."
    shutil.copytree("a", "b", copy_function=shutil.copy)
    Path("b/videos/plain.mp4").rename("b/videos/renamed.mp4")
    assert extracted("b") == "2 clips cached, 0 to extract."
    write_video("b/videos/renamed.mp4", 3)
    assert extracted("b") == "1 clips cached, 1 to extract."


def test_a_large_file_is_known_by_a_sample_and_read_once(monkeypatch):
    monkeypatch.setattr(identity, "_BLOCK_BYTES", 2)
    keys = set()
    for number, content in enumerate([bytes(9000), bytes(9001), b"x" + bytes(8999), bytes(8999) + b"x"]):
        Path(f"{number}.mp4").write_bytes(content)
        keys.add(identity.content_key(Path(f"{number}.mp4"), Path("cache")))
    monkeypatch.delattr(identity, "_hash")
    assert len(keys) == 4 and identity.content_key(Path("0.mp4"), Path("cache")) in keys


@needs_shared
def test_the_collected_cases():
    folder = SHARED.parent / "cases/frames"
    plain = read_frames(folder / "plain.mp4", 3)
    assert all(np.abs(read_frames(folder / name, 3) - plain.astype(int)).mean() < 10 for name in ("hlg.mov", "pq.mp4"))
    assert np.array_equal(read_frames(folder / "mirrored.mp4", 3), plain[:, :, ::-1])
    for span in ((80, 84), (110, 118)):
        assert np.array_equal(*(map_frames(Clip(folder / name, span), 5, np.copy) for name in ("ramp.ts", "ramp.mp4")))
