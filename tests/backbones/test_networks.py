"""The ports against the outputs of OpenCV's Caffe importer and of Hugging Face transformers."""

import numpy as np
import pytest
from PIL import Image

from abivirnet.backbones import GoogLeNet, SigLIP
from abivirnet.backbones.table import BACKBONES
from tests.support import SHARED, needs_shared

pytestmark = needs_shared
CAFFEMODEL = SHARED / "googlenet" / "imagenet.caffemodel"


@pytest.fixture
def rgb():
    return np.stack([Image.open(SHARED / "googlenet" / f"googlenet_{number}.jpg") for number in (0, 1)])


def cosines(first, second):
    first, second = np.asarray(first, "float32"), np.asarray(second, "float32")
    return (first * second).sum(1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)


def test_googlenet(rgb):
    expected, bgr = np.load(SHARED / "googlenet" / "googlenet_pool5.npy").reshape(2, -1), rgb[..., ::-1].astype("f")
    np.testing.assert_allclose(GoogLeNet(weights=CAFFEMODEL)(bgr), expected, atol=1e-3)
    assert cosines(GoogLeNet(weights=CAFFEMODEL, dtype="bfloat16")(bgr), expected).min() > 0.999


def test_siglip(rgb):
    expected = np.load(SHARED / "siglip" / "pooled.npy")
    np.testing.assert_allclose(SigLIP()(rgb / 127.5 - 1), expected, atol=1e-3)
    backbone = BACKBONES["siglip"](dtype="bfloat16")
    assert cosines(backbone.embed(np.stack([backbone.prepare(frame) for frame in rgb])), expected).min() > 0.999
    int8 = BACKBONES["siglip"](dtype="int8")
    assert int8.fingerprint == backbone.fingerprint
    features = int8.embed(rgb[[0, 0, 1, 0]])
    assert cosines(features, expected[[0, 0, 1, 0]]).min() > 0.99
    assert np.array_equal(features[2], int8.embed(rgb[1:])[0])


def test_a_frame_that_is_the_same_as_the_last_is_not_embedded_again():
    backbone, seen = BACKBONES["googlenet_objects"](CAFFEMODEL), []
    backbone._network = lambda images: seen.extend(images) or images[:, 0, 0]
    frames = np.array([5, 5, 5, 9, 5, 5], "uint8")[:, None, None, None] * np.ones((2, 2, 3), "uint8")
    assert np.array_equal(backbone.embed(frames), backbone.preprocessing.scale(frames)[:, 0, 0]) and len(seen) == 3
