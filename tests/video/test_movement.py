from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from abivirnet import AbivirnetError
from abivirnet.video import pairs
from abivirnet.video.clip import Clip
from abivirnet.video.movement import Movement, camera_sentence, measure_movement
from tests.support import run_python, texture, write_video

WIDTH, HEIGHT = 192, 128
PIXEL_A_FRAME = 25 / WIDTH  # in widths a second


def film(right=0, down=0, zoom=1, count=25, seed=0):
    """What a window on a texture shows. Each frame, it moves by these pixels, and enlarges by `zoom`."""
    scene = Image.fromarray(texture(seed, 480, 640))
    frames = []
    for step in np.arange(count) - count // 2:
        centre = np.array([320 + right * step, 240 + down * step])
        half = np.array([WIDTH, HEIGHT]) / 2 / float(zoom) ** step
        frames.append(scene.resize((WIDTH, HEIGHT), box=(*(centre - half), *(centre + half))))
    return np.stack(frames)


def measure(frames):
    return measure_movement(Clip(Path("frames"), frames=np.asarray(frames)))


def moving(pixels, camera):
    return Movement(pytest.approx(pixels * PIXEL_A_FRAME, rel=0.1), camera)


@pytest.mark.parametrize("pixels", [0.2, 1, 4])
@pytest.mark.parametrize(
    ("right", "down", "camera"), [(-1, 0, "pan left"), (1, 0, "pan right"), (0, -1, "tilt up"), (0, 1, "tilt down")]
)
def test_a_pan_or_tilt_is_named_and_its_speed_measured(right, down, camera, pixels):
    assert measure(film(right * pixels, down * pixels)) == moving(pixels, camera)


@pytest.mark.parametrize(("zoom", "camera"), [(1.01, "zoom in"), (1 / 1.01, "zoom out")])
def test_a_zoom_is_named_and_its_speed_measured(zoom, camera):
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    mean_radius = np.hypot(rows - HEIGHT / 2, columns - WIDTH / 2).mean()
    assert measure(film(zoom=zoom)) == moving(0.01 * mean_radius, camera)


def test_noise_and_compression_are_no_motion(tmp_path):
    noisy = film() + np.random.default_rng(0).normal(0, 6, (25, HEIGHT, WIDTH, 1))
    video = write_video(tmp_path / "a.mp4", noisy.clip(0, 255).astype("uint8"), options={"crf": "30"})
    assert measure(film()) == (0, "still")
    assert measure_movement(Clip(video)) == (pytest.approx(0, abs=0.005), "still")


def test_a_large_object_moves_but_the_camera_does_not():
    frames = film()
    for step, frame in enumerate(frames):
        frame[20:108, 24 + step : 144 + step] = texture(1, 88, 120, grain=4)
    amount, camera = measure(frames)
    assert camera == "still"
    assert amount == pytest.approx(PIXEL_A_FRAME * 88 * 120 / (WIDTH * HEIGHT), rel=0.25)


def test_a_camera_that_follows_its_subject_pans():
    frames = film(right=1)
    frames[:, 24:104, 48:144] = texture(1, 80, 96, grain=4)
    assert measure(frames).camera == "pan right"


def test_bars_do_not_count():
    assert measure(np.pad(film(down=1), ((0, 0), (40, 40), (0, 0), (0, 0)))) == moving(1, "tilt down")


def test_a_logo_and_subtitles_do_not_hold_the_camera_still():
    ink = Image.new("1", (WIDTH, HEIGHT))
    ImageDraw.Draw(ink).text((160, 4), "TV 5", 1)
    ImageDraw.Draw(ink).text((16, 110), "These words stay where they are", 1)
    frames = film(right=-1)
    frames[:, np.asarray(ink)] = 255
    assert measure(frames).camera == "pan left"


def test_cuts_and_blank_frames_are_passed_over():
    black = np.zeros((20, HEIGHT, WIDTH, 3), "uint8")
    assert measure(np.concatenate([film(seed=seed, count=17) for seed in range(3)])) == (0, "still")
    assert measure(np.concatenate([black, film(right=1), film(right=1, seed=1), black])) == moving(1, "pan right")


def test_motion_that_shakes_changes_or_slants_has_no_name():
    scene = texture(0, 160, 224)
    jolts = np.random.default_rng(0).integers(0, 6, (50, 2))
    shaking = [scene[y : y + HEIGHT, x : x + WIDTH] for x, y in jolts]
    there_and_back = np.concatenate([film(right=1), film(right=-1)])
    for frames in (shaking, there_and_back, film(right=1, down=1)):
        amount, camera = measure(frames)
        assert camera is None
        assert amount > 0.03


def test_what_cannot_be_followed_has_no_camera():
    blank = np.zeros((25, HEIGHT, WIDTH, 3), "uint8")
    ramp = blank + np.arange(WIDTH, dtype="uint8")[:, None]
    for frames in (blank, ramp, film(count=1)):
        assert measure(frames) == (0, None)


def test_what_is_too_wild_to_follow_is_not_taken_for_a_still():
    amount, camera = measure([texture(seed, HEIGHT, WIDTH) for seed in range(25)])
    assert camera is None
    assert amount > 0.1


def test_two_frames_give_a_speed_and_three_a_camera():
    assert measure(film(right=2, count=2)) == moving(2, None)
    assert measure(film(right=2, count=3)) == moving(2, "pan right")


@pytest.mark.parametrize("size", [(1, 1), (2, 640), (480, 2), (96, 640), (120, 640), (480, 72), (480, 90), (16, 16)])
def test_frames_of_any_shape(size):
    frame = texture(0, 480, 640)[: size[0], : size[1]]
    assert measure([frame] * 3) in [(0, None), (0, "still")]


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "libx264"), ("a.avi", "libx264"), ("a.mpg", "mpeg2video"), ("a.h264", "libx264")]
)
def test_a_file(tmp_path, name, codec):
    assert measure_movement(Clip(write_video(tmp_path / name, film(right=1), codec))) == moving(1, "pan right")


def test_a_file_goes_by_its_own_times(tmp_path):
    video = write_video(tmp_path / "a.mkv", film(right=2), times=range(0, 2000, 80))
    assert measure_movement(Clip(video)) == moving(1, "pan right")


def test_a_file_is_turned_as_a_player_turns_it(tmp_path):
    video = write_video(tmp_path / "a.mp4", film(right=1), prepare=lambda stream: stream.set_display_rotation(90))
    assert measure_movement(Clip(video)) == moving(WIDTH / HEIGHT, "tilt up")


def test_a_span(tmp_path):
    video = write_video(tmp_path / "a.mp4", np.concatenate([film(right=1), film(down=-2)]))
    assert measure_movement(Clip(video, (0, 1))) == moving(1, "pan right")
    assert measure_movement(Clip(video, (1, 2))) == moving(2, "tilt up")
    assert measure_movement(Clip(video, (0.5, 0.51))) == (0, None)
    with pytest.raises(AbivirnetError, match="no frame from 5 to 6"):
        measure_movement(Clip(video, (5, 6)))


def test_a_long_file_is_read_only_in_places(tmp_path, monkeypatch):
    frames = film(right=2, count=200)
    video = write_video(tmp_path / "a.mp4", frames, times=range(0, 80_000, 400), options={"g": "4"})
    indexes = []
    index_packets = pairs.index_packets
    monkeypatch.setattr(pairs, "index_packets", lambda clip: indexes.append(index_packets(clip)) or indexes[-1])
    assert measure_movement(Clip(video)) == moving(0.2, "pan right")
    assert sum(len(index.times) for index in indexes) < len(frames) / 2


def test_a_folder_an_animation_and_a_picture(tmp_path):
    pictures = [Image.fromarray(frame) for frame in film(right=-2, count=12)]
    (tmp_path / "frames").mkdir()
    for number, picture in enumerate(pictures):
        picture.save(tmp_path / "frames" / f"{number}.jpg")
    pictures[0].save(tmp_path / "a.png", save_all=True, append_images=pictures[1:], duration=80)
    assert measure_movement(Clip(tmp_path / "frames")) == moving(2, "pan left")
    assert measure_movement(Clip(tmp_path / "a.png")) == moving(1, "pan left")
    assert measure_movement(Clip(tmp_path / "frames" / "0.jpg")) == (0, None)


def test_what_is_no_clip_is_named(tmp_path):
    with pytest.raises(AbivirnetError, match="folder with no pictures"):
        measure_movement(Clip(tmp_path))
    with pytest.raises(AbivirnetError, match="does not exist"):
        measure_movement(Clip(tmp_path / "a.mp4"))


def test_sentences():
    assert camera_sentence("still") == "the camera is still"
    assert camera_sentence("pan left") == "the camera pans left"
    assert camera_sentence("zoom out") == "the camera zooms out"
    assert camera_sentence(None) == ""


def test_importing_it_does_not_load_opencv():
    assert run_python("-c", "import sys, abivirnet.video.movement; print('cv2' in sys.modules)").stdout == "False\n"
