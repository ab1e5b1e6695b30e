import numpy as np
import pytest

from abivirnet.video.scan import Scan
from abivirnet.video.shots import cut_into_pieces, find_shots
from tests.narrating import page, write_film
from tests.support import texture

TEXTS = [("Welcome", "Who we are"), ("Sales by region", "North up by a tenth"), ("Next steps", "Hire two people")]
SLIDES = [page([(title, 150, 40, 27), (point, 150, 100, 18)]) for title, point in TEXTS]


def starts(pictures, fps=10):
    pieces = cut_into_pieces(find_shots(Scan(write_film("f.mp4", pictures, fps=fps))))
    return [piece.start for piece in pieces]


def moving(seed, count, height=270, width=480):
    return [np.roll(texture(seed, height, width, grain=24), 2 * step, axis=1) for step in range(count)]


def with_inset(picture, inset):
    picture = picture.copy()
    picture[20 : 20 + len(inset), -20 - inset.shape[1] : -20] = inset
    return picture


@pytest.mark.parametrize("fps", [1, 10])
def test_each_slide_starts_a_piece(fps):
    assert starts([slide for slide in SLIDES for _ in range(3 * fps)], fps) == [0, 3, 6]


def test_so_it_does_beside_a_moving_speaker():
    slides = [slide for slide in SLIDES for _ in range(30)]
    assert starts(list(map(with_inset, slides, moving(0, 90, 96, 120)))) == [0, 3, 6]


def test_so_it_does_after_a_dissolve():
    first, second = SLIDES[:2]
    shares = np.clip((np.arange(60) - 27) / 6, 0, 1)
    found = starts([(first * (1 - share) + second * share).astype("uint8") for share in shares])
    assert found == pytest.approx([0, 3], abs=0.4)


def test_a_cut_inside_an_inset_starts_a_piece():
    insets = moving(1, 30, 96, 144) + moving(2, 30, 96, 144)
    assert starts(list(map(with_inset, moving(0, 60), insets))) == [0, 3]


def test_subtitles_and_slow_frames_do_not():
    subtitled = [page([(point, 240, 245, 20)], texture(0)) for _, point in TEXTS for _ in range(30)]
    assert starts(subtitled) == [0]
    assert starts([with_inset(SLIDES[0], texture(seed)) for seed in range(9)], fps=1) == [0]


def test_full_slides_beside_a_moving_speaker_are_told_apart():
    words = ("all the figures for the north are going up now", "We hired six people, and then opened a new shop")
    slides = [page([(text, 240, 20 + 32 * row, 21) for row in range(8)]) for text in words for _ in range(30)]
    assert starts(list(map(with_inset, slides, moving(0, 60, 48, 72)))) == [0, 3]
