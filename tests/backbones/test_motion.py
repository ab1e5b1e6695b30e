import numpy as np
import pytest
from PIL import Image

from abivirnet.backbones import motion_descriptors
from abivirnet.backbones.motion.backbone import Motion, PooledMotion
from abivirnet.backbones.motion.crops import five_crops, mirrored, random_crop
from abivirnet.backbones.motion.folder import SIZES, MotionDescription
from abivirnet.backbones.motion.network import build_motion_network, save_motion_network
from tests.support import texture

BACKGROUND, THING = texture(0, 360, 480), texture(1, 72, 96)
ON_THE_THING = np.s_[:2, 8:12, 8:12]


def filmed(move=(0, 0), pan=(0, 0), zoom=1.0, thing=True, background=BACKGROUND, frames=4):
    """The thing starts in the middle. `move` and `pan` are pixels a frame, rightwards and downwards."""
    clip = []
    for time in range(frames):
        scene, (left, top) = background.copy(), np.add((192, 144), np.multiply(move, time))
        if thing:
            scene[top : top + 72, left : left + 96] = THING
        middle, half = np.add((240, 180), np.multiply(pan, time)), np.array([160, 120]) / zoom**time
        box = (*(middle - half), *(middle + half))
        clip.append(np.asarray(Image.fromarray(scene).resize((320, 240), Image.Resampling.BICUBIC, box)))
    return np.array(clip)


@pytest.mark.parametrize(
    ("bin", "move"), list(enumerate([(3, 0), (2, 2), (0, 3), (-2, 2), (-3, 0), (-2, -2), (0, -3), (2, -2)]))
)
def test_a_direction_falls_in_its_bin_even_while_the_camera_pans(bin, move):
    for options in ({}, {"pan": (2.5, -1)}, {"background": np.zeros_like(BACKGROUND)}):
        descriptors = motion_descriptors(filmed(move, **options))
        assert descriptors[ON_THE_THING][..., 8 + bin].mean() > 0.85
        assert descriptors[:2, :4, :, 16].mean() > 0.97


@pytest.mark.parametrize("camera", [{}, {"pan": (4, 0)}, {"pan": (-1.5, 6.3)}, {"zoom": 1.02}, {"zoom": 0.98}])
def test_a_still_scene_is_in_the_no_motion_bin_whatever_the_camera_does(camera):
    assert motion_descriptors(filmed(thing=False, **camera))[:2, ..., 16].mean() > (0.97 if camera else 0.99999)


def test_motion_boundaries_lie_at_the_edges_and_point_inwards():
    descriptors = motion_descriptors(filmed((3, 0)))[0]
    above, below = descriptors[6:8, 8:12].sum((0, 1)), descriptors[12:14, 8:12].sum((0, 1))
    assert (above[17:25].argmax(), below[17:25].argmax()) == (2, 6)
    assert descriptors[:3, :, 17:].sum(-1).mean() < 0.2 * descriptors[6:8, 8:12, 17:].sum(-1).mean()


def test_hog_equals_a_loop_over_the_pixels():
    clip = filmed(frames=1)
    grey, expected = np.asarray(Image.fromarray(clip[0]).convert("L"), float), np.zeros(8)
    for y, x in np.ndindex(12, 16):
        y, x = y + 36, x + 80
        across, along = grey[y, x + 1] - grey[y, x - 1], grey[y + 1, x] - grey[y - 1, x]
        away = abs((np.arctan2(along, across) / (np.pi / 4) - np.arange(8) + 4) % 8 - 4)
        expected += np.hypot(across, along) * np.maximum(1 - away, 0)
    assert motion_descriptors(clip)[0, 3, 5, :8] == pytest.approx(expected / (expected.sum() + 192), abs=0.003)


def test_a_flipped_clip_gives_the_flipped_descriptors():
    clip = filmed((3, 2))
    straight, flipped = motion_descriptors(clip), motion_descriptors(clip[:, :, ::-1])
    for part in (np.s_[..., :8], np.s_[..., 8:16], np.s_[..., 17:25], np.s_[..., 25:]):
        error, unmapped = (abs(flipped - other)[part].sum() for other in (mirrored(straight), straight[:, :, ::-1]))
        assert error < 0.01 * flipped[part].sum() and error < unmapped / 30


def test_clips_are_resized_cut_and_padded():
    still = texture(2, 48, 64)
    short, long = motion_descriptors([still] * 5), motion_descriptors([still] * 240 + [still[::-1]] * 9)
    assert short.shape == long.shape == (120, 20, 20, 33)
    assert (short[:3] == long[0]).all() and not short[3:].any() and (long == long[0]).all()
    for bad in ([], [still / 255], [still[..., 0]]):
        with pytest.raises(ValueError, match="Received"):
            motion_descriptors(bad)


def test_the_paper_size_network_has_the_papers_shapes_and_takes_a_step(tmp_path):
    description = MotionDescription(size=SIZES["paper"], classes={"ucf": ("u",) * 101, "hmdb": ("h",) * 51})
    network = build_motion_network(description)
    assert network.get_layer("map_3").output.shape[2:] == (4, 4, 352)
    assert [head.shape[1] for head in network.outputs] == [101, 51]
    descriptors = np.random.default_rng(0).integers(0, 256, (7, 20, 20, 33), "uint8")
    crops = np.array([descriptors[:, :15, :15], descriptors[:, 5:, 5:]], "float32").repeat(3, axis=1)
    network.compile("sgd", ["sparse_categorical_crossentropy"] * 2)
    before = network.get_weights()[0]
    losses = [network.train_on_batch(crops, [np.array([3, 4])] * 2, return_dict=True)["loss"] for _ in range(2)]
    assert losses[1] < losses[0] and not np.array_equal(before, network.get_weights()[0])
    save_motion_network(network, description, tmp_path)
    assert [kind(tmp_path).embed(descriptors).shape for kind in (Motion, PooledMotion)] == [(26, 352), (1, 2500)]


@pytest.mark.parametrize("length", [1, 7, 120])
def test_crops_hold_only_the_clips_own_steps_in_order(length):
    steps = np.broadcast_to(np.arange(1, length + 1, dtype="uint8")[:, None, None, None], (length, 20, 20, 33))
    assert five_crops(steps, "wrap")[0, :, 0, 0, 0].tolist() == [time % length + 1 for time in range(120)]
    random = np.random.default_rng(0)
    windows = {tuple(random_crop(steps, "wrap", 20, random)[:, 0, 0, 0].tolist()) for _ in range(1000)}
    assert windows == {tuple((start + time) % length + 1 for time in range(20)) for start in range(101)}
