"""Copies for browsers, read back with FFmpeg."""

from pathlib import Path

import av
import numpy as np
import pytest

from abivirnet.data.clip_ids import list_clips
from abivirnet.video import read_frames
from abivirnet.video.playable import why_unplayable, write_excerpt, write_playable_copy
from abivirnet.video.sound import stereo_samples
from tests.support import frame_numbers, texture, write_video


@pytest.mark.parametrize(
    ("name", "codec", "sound", "cause"),
    [
        ("a.mp4", "libx264", "aac", None),
        ("a.MOV", "libx264", None, None),
        ("a.webm", "libvpx", "libopus", None),
        ("a.mkv", "libx264", None, "in the MATROSKA format"),
        ("a.mp4", "mpeg4", None, "MPEG4 video"),
        ("a.mov", "libx264", "pcm_s16le", "a video with PCM_S16LE sound"),
        ("a.avi", "mpeg4", "mp2", "in the AVI format"),
        ("a.ts", "mpeg2video", "ac3", "in the MPEGTS format"),
    ],
)
def test_a_copy_plays_and_has_the_frames_and_the_sound_at_their_times(name, codec, sound, cause):
    write_video(name, 50, codec, sound=sound)
    write_playable_copy(Path(name), Path("copy.mp4"))
    assert (why_unplayable(Path(name)), why_unplayable(Path("copy.mp4"))) == (cause, None)
    with av.open("copy.mp4") as copy:
        frames = list(copy.decode(video=0))
        assert frame_numbers(frame.to_ndarray(format="rgb24") for frame in frames) == list(range(50))
        assert [frame.time for frame in frames] == pytest.approx(np.arange(50) / 25, abs=0.045)
        assert len(copy.streams.audio) == bool(sound)
    if sound:
        with av.open("copy.mp4") as copy:
            samples = np.concatenate([frame.to_ndarray()[0] for frame in copy.decode(audio=0)])
        assert np.argmax(np.abs(samples) > 0.1) / 44_100 == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.avi", "mpeg4"), ("a.webm", "libvpx")])
def test_an_excerpt_has_just_the_frames_and_the_sound_of_its_span(name, codec):
    video = write_video(name, 200, codec, sound={"mp4": "aac", "avi": "mp2", "webm": "libopus"}[name[2:]])
    for first, last in ((15, 40), (160, 200)):
        write_excerpt(video, (first / 25, last / 25), Path(f"{first}.mp4"))
        assert frame_numbers(read_frames(f"{first}.mp4", 99)) == list(range(first, last))
    with av.open("15.mp4") as excerpt:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in excerpt.decode(audio=0)])
    assert [np.argmax(np.abs(samples) > 0.1) / 44_100, len(samples) / 44_100] == pytest.approx([0.4, 1], abs=0.06)


def test_an_excerpt_between_two_slides_shows_the_first():
    write_excerpt(write_video("slides.mp4", 3, times=[0, 4000, 8000]), (5, 7), Path("excerpt.mp4"))
    assert set(frame_numbers(read_frames("excerpt.mp4", 9))) == {1}


def test_av1_is_not_taken_to_play_everywhere():
    assert why_unplayable(write_video("a.mp4", [texture(0)] * 2, "libsvtav1")) == "AV1 video"


def test_the_sound_of_joined_streams_stays_with_their_pictures():
    parts = [write_video(f"{delay}.ts", 50, "mpeg2video", sound="mp2", delay=delay) for delay in (0, 30, 0)]
    Path("joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    is_loud = np.abs(np.concatenate(list(stereo_samples(Path("joined.ts"))), axis=1)[0]) > 0.1
    seconds = is_loud[: len(is_loud) // 4410 * 4410].reshape(-1, 4410).any(axis=1)
    assert np.flatnonzero(seconds[1:] & ~seconds[:-1]) / 10 == pytest.approx([1, 3, 5], abs=0.25)


def test_a_copy_is_small_and_upright_with_the_same_colours():
    def turn(stream):
        stream.codec_context.pix_fmt = "yuv444p"
        stream.set_display_rotation(90)

    video = write_video("a.mp4", [texture(0, 721, 1283, grain=200)] * 2, prepare=turn)
    assert why_unplayable(video) == "video with yuv444p pixels"
    write_playable_copy(video, Path("copy.mp4"))
    (original,), (copied,) = (read_frames(path, 1) for path in (video, "copy.mp4"))
    assert copied.shape == (854, 480, 3)
    assert copied[:400].mean(axis=(0, 1)) == pytest.approx(original[:600].mean(axis=(0, 1)), abs=2.5)


def test_copies_are_not_taken_for_the_users_own_videos():
    names = ["a.mp4", "playable-copies/0123456789abcdef.mp4", "playable-copies/mine.mp4"]
    videos = [write_video(f"videos/{name}", 1) for name in names]
    assert list_clips(Path("videos")) == videos[::2]
