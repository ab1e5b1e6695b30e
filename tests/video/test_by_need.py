import numpy as np
from hypothesis import given, strategies as st

from abivirnet.video.by_need import needed_frames, sketch
from tests.support import texture


def scene(number, shift):
    """Each has colours of its own, and pans."""
    tint = np.array([number & 1, number >> 1 & 1, number >> 2]) * 160
    return (np.roll(texture(number), 9 * shift, axis=1) // 4 + tint).astype("uint8")


def needed(frames):
    return needed_frames(list(map(sketch, frames)))


def test_one_scene_takes_three_frames_and_a_still_picture_one():
    assert needed([scene(1, shift) for shift in range(8)]) == [1, 4, 6]
    grain = np.random.default_rng(0).integers(0, 4, (8, 72, 128, 3), "uint8")
    assert len(needed(scene(1, 0) // 16 * 16 + grain)) == 1


@given(st.lists(st.integers(0, 7), min_size=1, max_size=8))
def test_every_scene_is_seen_and_no_frame_beyond_three_repeats_one(scenes):
    chosen = needed([scene(number, shift) for shift, number in enumerate(scenes)])
    assert chosen == sorted(set(chosen))
    assert {scenes[index] for index in chosen} == set(scenes)
    assert len(chosen) <= len(set(scenes)) + 2
