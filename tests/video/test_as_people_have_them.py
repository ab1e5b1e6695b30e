from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from abivirnet import AbivirnetError
from abivirnet.data.clip_ids import VideoIndex, list_clips
from abivirnet.video import read_frames, sizes
from abivirnet.video.clip import Clip
from abivirnet.video.frames import map_frames
from tests.support import frame_numbers, numbered_frame, write_video


def pixel_format(name):
    return lambda stream: setattr(stream.codec_context, "pix_fmt", name)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("av1.mkv", "libsvtav1", {}),
        ("moving.gif", "gif", {"prepare": pixel_format("rgb8")}),
        ("ten_bits.mp4", "libx264", {"prepare": pixel_format("yuv420p10le")}),
    ],
)
def test_more_codecs(name, codec, options, caplog):
    pictures = [np.vstack([numbered_frame(number)] * 2) for number in range(21)]
    assert frame_numbers(read_frames(write_video(name, pictures, codec, **options), 3)) == [0, 10, 20]
    assert not caplog.records


def test_a_webm_that_states_no_length():
    with av.open("live.webm", "w", container_options={"live": "1"}) as output:
        stream = output.add_stream("libvpx-vp9", rate=25, width=96, height=32)
        for number in range(21):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(numbered_frame(number), "rgb24")))
        output.mux(stream.encode())
    with av.open("live.webm") as stored:
        assert (stored.streams.video[0].frames, stored.duration) == (0, None)
    assert frame_numbers(read_frames("live.webm", 3)) == [0, 10, 20]


@pytest.mark.parametrize("name", ["cut.mkv", "cut.mp4"])
def test_a_cut_off_download_warns(name, caplog):
    with av.open(name, "w", container_options={"movflags": "faststart"} if "mp4" in name else {}) as output:
        stream = output.add_stream("libx264", rate=25, width=96, height=32)
        for number in range(400):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(numbered_frame(number), "rgb24")))
        output.mux(stream.encode())
    Path(name).write_bytes(Path(name).read_bytes()[: Path(name).stat().st_size * 2 // 3])
    numbers = frame_numbers(read_frames(name, 4))
    assert numbers == sorted(set(numbers)) and numbers[0] == 0 and 50 < numbers[-1] < 350
    assert f"{name} is damaged or cut short" in caplog.text


def test_a_size_that_changes_mid_stream():
    large = [numbered_frame(number).repeat(2, 0).repeat(2, 1) for number in range(10, 21)]
    parts = write_video("a.ts", 10), write_video("b.ts", large, times=list(range(400, 840, 40)))
    Path("joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    frames = read_frames("joined.ts", 30)
    assert frame_numbers(frames[:, :: frames.shape[1] // 32, :: frames.shape[2] // 96]) == list(range(21))


@pytest.mark.parametrize("name", ["tags.mkv", "tags.mp4"])
def test_tags_that_are_not_utf8(name):
    def tag(stream):
        stream.container.metadata["title"] = "QQQQ"
        stream.metadata["title"] = "QQQQ"
        chapter = {"id": 1, "start": 0, "end": 1, "time_base": Fraction(1, 25), "metadata": {"title": "QQQQ"}}
        stream.container.set_chapters([chapter])

    path = write_video(name, 3, prepare=tag)
    assert path.read_bytes().count(b"QQQQ") >= 3
    path.write_bytes(path.read_bytes().replace(b"QQQQ", b"Q\x8cQQ"))
    assert frame_numbers(read_frames(path, 3)) == [0, 1, 2]


@pytest.mark.parametrize("with_video", [True, False])
def test_cover_art_is_not_the_video(with_video):
    with av.open("covered.mp4", "w") as output:
        cover = output.add_stream("mjpeg", width=64, height=64, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic
        other = output.add_stream("libx264", 25, width=96, height=32) if with_video else output.add_stream("aac", 8000)
        output.mux(cover.encode(av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), "uint8"), "rgb24")))
        sound = av.AudioFrame.from_ndarray(np.zeros((2, 1024), "float32"), "fltp", "stereo")
        sound.sample_rate, sound.time_base, sound.pts = 8000, Fraction(1, 8000), 0
        output.mux(other.encode(av.VideoFrame.from_ndarray(numbered_frame(5), "rgb24") if with_video else sound))
        output.mux(other.encode())
    with av.open("covered.mp4") as stored:
        assert len(stored.streams.video) == 1 + with_video
    if with_video:
        assert frame_numbers(read_frames("covered.mp4", 2)) == [5]
    else:
        with pytest.raises(AbivirnetError, match="only sound"):
            read_frames("covered.mp4", 2)


def save_picture(path, number=0, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(numbered_frame(number)).save(path, **options)


def test_a_folder_of_frames_is_in_numeric_order():
    for number in (10, 1, 2):
        save_picture(f"frames/{number}.jpg", number)
    assert frame_numbers(read_frames("frames", 26)) == [1, 2, 10]


def test_a_single_picture_is_upright_and_keeps_its_tones():
    orientation = Image.Exif()
    orientation[0x0112] = 6
    save_picture("photo.JPG", 5, exif=orientation)
    assert frame_numbers(np.rot90(read_frames("photo.JPG", 26), axes=(1, 2))) == [5]
    Image.fromarray(np.full((4, 4), 0x8000, "uint16")).save("deep.png")
    assert (read_frames("deep.png", 1) == 128).all()


def test_which_files_in_a_folder_are_clips():
    write_video("v/a.mp4", 1)
    for name in ("a.jpg", "cat.png", "a/1.jpg", "b/f_1.jpg", "b/f_2.jpg", "photos/cat2.jpg", "photos/dog.jpg"):
        save_picture(f"v/{name}")
    assert [path.as_posix() for path in list_clips(Path("v"))] == [
        "v/a.mp4",
        "v/b",
        "v/cat.png",
        "v/photos/cat2.jpg",
        "v/photos/dog.jpg",
    ]
    assert list_clips(Path("v/b")) == [Path("v/b")]
    assert list(VideoIndex(Path("v/b"))) == ["f_1", "f_2"]
    assert VideoIndex(Path("v"))["v/a"] == Path("v/a.mp4") and "other/a" not in VideoIndex(Path("v"))


@pytest.mark.parametrize("name", ["long.mp4", "long.mkv", "long.ts", "long.avi"])
def test_a_span_gives_its_own_frames(name):
    path = write_video(name, 1000, "mpeg4" if "avi" in name else "libx264", options={"g": "50"})
    assert frame_numbers(map_frames(Clip(path, (30.4, 32.04)), 3, np.copy)) == [760, 780, 800]
    assert frame_numbers(map_frames(Clip(path, (0, 0.08)), 3, np.copy)) == [0, 1]
    assert frame_numbers(map_frames(Clip(path, (1.01, 1.02)), 3, np.copy)) == [25]
    with pytest.raises(AbivirnetError, match="no frame from 50 to 60"):
        map_frames(Clip(path, (50, 60)), 3, np.copy)


def test_frames_past_the_size_limit_are_refused(monkeypatch):
    monkeypatch.setattr(sizes, "MAX_PIXELS", 1000)
    save_picture("large.png")
    for path in (write_video("large.mp4", 1), "large.png"):
        with pytest.raises(AbivirnetError, match="96x32, over the limit"):
            read_frames(path, 1)
