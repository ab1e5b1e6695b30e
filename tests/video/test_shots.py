from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, strategies as st

from abivirnet.video.shots import LONGEST, SHORTEST, SHORTEST_BLANK, Shot, cut_into_pieces
from tests.support import shots_of, texture, write_video


def pan(seed, seconds):
    return [np.roll(texture(seed), step // 2, axis=1) for step in range(round(25 * seconds))]


def blank(level, seconds):
    return [np.full((72, 128, 3), level, "uint8")] * round(25 * seconds)


def spans(frames, name="film.mp4", **options):
    return np.array([piece[:2] for piece in cut_into_pieces(shots_of(write_video(name, frames, **options)))])


@pytest.mark.parametrize("name", ["film.mp4", "film.ts", "film.avi", "film.mkv"])
def test_cuts_are_found_and_blank_stretches_left_out(name):
    frames = blank(0, 1) + pan(1, 2) + pan(2, 3) + blank(255, 2) + pan(3, 2) + blank(0, 1)
    assert spans(frames, name) == pytest.approx(np.array([[1, 3], [3, 6], [8, 10]]), abs=0.17)


def test_a_long_shot_is_split_evenly_and_a_flash_parts_nothing():
    assert spans(pan(1, 32)) == pytest.approx(np.array([[0, 32 / 3], [32 / 3, 64 / 3], [64 / 3, 32]]), abs=0.01)
    assert spans(pan(1, 1) + blank(255, 0.2) + pan(1, 1)) == pytest.approx(np.array([[0, 2.2]]))


def test_a_short_shot_joins_the_neighbour_that_it_is_like():
    flipped = [frame[::-1].copy() for frame in pan(2, 0.8)]
    assert spans(pan(1, 2) + flipped + pan(2, 2))[0, 1] == pytest.approx(2, abs=0.1)
    assert spans(pan(2, 2) + flipped + pan(1, 2))[0, 1] == pytest.approx(2.8, abs=0.1)


def test_times_follow_a_variable_frame_rate():
    times = [*range(0, 2000, 40), *range(2000, 12000, 200)]
    assert spans(pan(1, 2) + pan(2, 2), times=times)[:, 0] == pytest.approx([0, 2], abs=0.1)


def test_a_small_thing_in_the_dark_is_not_blank():
    frame = np.zeros((72, 128, 3), "uint8")
    frame[30:36, 60:66] = 200
    assert len(spans([frame] * 25)) == 1
    assert len(spans(blank(0, 1))) == 0


@given(st.lists(st.tuples(st.sampled_from([0.1, 0.4, 0.7, 1.4, 2, 16, 40]), st.booleans(), st.integers(0, 3))))
def test_pieces_cover_every_picture_and_no_long_blank(stretches):
    ends = np.cumsum([0, *(seconds for seconds, *_ in stretches)]).round(3)
    shots = [Shot(*span, dark, np.eye(64)[n]) for span, (_, dark, n) in zip(pairwise(ends), stretches, strict=True)]
    pieces = list(cut_into_pieces(shots))
    for shot in shots:
        covered = sum(max(0, min(piece.end, shot.end) - max(piece.start, shot.start)) for piece in pieces)
        if not shot.blank or shot.seconds >= SHORTEST_BLANK:
            assert covered == pytest.approx(0 if shot.blank else shot.seconds)
    assert all(0 < piece.end - piece.start <= LONGEST + 0.002 for piece in pieces)
    for one, other in pairwise(pieces):
        assert one.end < other.start or min(one.end - one.start, other.end - other.start) >= SHORTEST - 0.002
