import tracemalloc
import wave
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given, strategies as st

from abivirnet import AbivirnetError
from abivirnet.video import read_frames
from abivirnet.video.sampling import evenly_spaced
from tests.support import SHARED, frame_numbers, needs_shared, write_video


@given(st.integers(1, 10**6), st.integers(2, 100))
def test_indices_span_the_clip_with_even_gaps(total, count):
    indices = evenly_spaced(total, count)
    assert (len(set(indices)), indices[0], indices[-1]) == (min(total, count), 0, total - 1)
    assert total == 1 or np.ptp(np.diff(indices)) <= 1


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("b_frames.mp4", "libx264", {"g": "30", "bf": "3"}),
        ("open_groups.mkv", "libx264", {"x264-params": "open-gop=1:keyint=20:bframes=3:b-adapt=0"}),
        ("b_frames.avi", "libx264", {"g": "30", "x264-params": "bframes=3:b-adapt=0"}),
        ("old.avi", "mpeg4", {"bf": "2"}),
        ("stream.ts", "libx264", {"g": "30"}),
        ("hevc.mov", "libx265", {"x265-params": "log-level=none:keyint=25"}),
        ("vp9.webm", "libvpx-vp9", {"g": "40"}),
        ("raw.h264", "libx264", {}),
    ],
)
def test_gives_exactly_the_evenly_spaced_frames(name, codec, options, caplog):
    path = write_video(name, 201, codec, options=options)
    frames = read_frames(path, 6)
    assert (frames.dtype, frames.shape) == (np.uint8, (6, 32, 96, 3))
    assert frame_numbers(frames) == [0, 40, 80, 120, 160, 200]
    assert frame_numbers(read_frames(path, 26)) == list(range(0, 201, 8))
    assert frame_numbers(read_frames(path, 1)) == [100]
    assert not caplog.records


@pytest.mark.parametrize("length", [1, 2, 25])
def test_a_short_clip_gives_all_its_frames(length):
    assert frame_numbers(read_frames(write_video("short.mp4", length), 26)) == list(range(length))


def test_channels_are_rgb():
    red = np.tile(np.array([250, 10, 10], "uint8"), (32, 32, 1))
    assert np.abs(read_frames(write_video("red.mp4", [red]), 1)[0].astype(int) - red).max() < 8


def test_a_variable_frame_rate_is_sampled_by_time():
    path = write_video("uneven.mkv", 4, times=[0, 10, 20, 2000])
    assert frame_numbers(read_frames(path, 3)) == [0, 2, 3]


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_rotated_video_comes_out_upright(turns):
    stored = np.zeros((32, 64, 3), "uint8")
    stored[:16, :16] = 255
    path = write_video("phone.mp4", [stored] * 2, prepare=lambda stream: stream.set_display_rotation(90 * turns))
    assert np.array_equal(read_frames(path, 1)[0] > 127, np.rot90(stored, turns) > 127)


def test_pixels_come_out_square():
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    assert read_frames(write_video("wide.mp4", 2, prepare=widen), 1).shape == (1, 32, 192, 3)


@pytest.mark.parametrize("name", ["vídeo 猫.mp4", "-dash.mp4", "concat:a.mp4", "%03d.mp4"])
def test_a_name_is_only_a_name(name):
    write_video("plain.mp4", 3).rename(name)
    assert frame_numbers(read_frames(name, 3)) == [0, 1, 2]


def test_a_playlist_opens_nothing():
    write_video("other.mp4", 3)
    Path("list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(AbivirnetError, match=r"list\.mp4"):
        read_frames("list.mp4", 3)


def test_a_cut_off_file_gives_what_decodes_and_warns(caplog):
    path = write_video("cut.avi", 200, "mpeg4")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    numbers = frame_numbers(read_frames(path, 5))
    assert len(numbers) == 5 and numbers[0] == 0 and 20 < numbers[3] < 150
    assert "cut short" in caplog.text


def test_each_unreadable_file_has_its_own_message():
    Path("empty.mp4").touch()
    Path("text.mp4").write_text("not a video " * 50)
    with wave.open("sound.wav", "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    expected = {"no.mp4": "does not exist", "empty.mp4": "empty", "text.mp4": "cannot be read", "sound.wav": "sound"}
    for name, reason in expected.items():
        with pytest.raises(AbivirnetError, match=f"{name} .*{reason}"):
            read_frames(name, 4)


def test_memory_does_not_follow_the_length():
    def peak(length):
        path = write_video(
            f"{length}.mp4", [np.zeros((240, 320, 3), "uint8")] * length, options={"preset": "ultrafast"}
        )
        tracemalloc.start()
        read_frames(path, 8)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(1000) < 1.1 * peak(50)


@needs_shared
def test_real_clips_match_decoding_every_frame():
    for path in [*(SHARED / "videos").iterdir(), *sorted((SHARED / "msvd" / "clips").iterdir())[::4]]:
        with av.open(str(path)) as container:
            every = list(container.decode(video=0))
        expected = [every[index * (len(every) - 1) // 7].to_ndarray(format="rgb24") for index in range(8)]
        assert np.array_equal(read_frames(path, 8), expected), path
