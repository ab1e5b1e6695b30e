"""The ports against the outputs of OpenCV's Caffe importer and of Hugging Face transformers."""

import shutil

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import save_file

from abivirnet.backbones import GoogLeNet, SigLIP
from abivirnet.backbones.siglip.text import TextTower
from abivirnet.backbones.siglip.weights import read_siglip_weights, siglip_file
from abivirnet.backbones.table import BACKBONES, make_backbone
from tests.support import SHARED, needs_shared

pytestmark = needs_shared
CAFFEMODEL = SHARED / "googlenet" / "imagenet.caffemodel"


@pytest.fixture
def rgb():
    return np.stack([Image.open(SHARED / "googlenet" / f"googlenet_{number}.jpg") for number in (0, 1)])


def cosines(first, second):
    first, second = np.asarray(first, "float32"), np.asarray(second, "float32")
    return (first * second).sum(1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)


@pytest.mark.usefixtures("optimised_graphs")
def test_googlenet(rgb):
    expected, bgr = np.load(SHARED / "googlenet" / "googlenet_pool5.npy").reshape(2, -1), rgb[..., ::-1].astype("f")
    np.testing.assert_allclose(GoogLeNet(weights=CAFFEMODEL)(bgr), expected, atol=1e-3)
    assert cosines(GoogLeNet(weights=CAFFEMODEL, dtype="bfloat16")(bgr), expected).min() > 0.999
    int8, exact = (make_backbone("googlenet_objects", CAFFEMODEL, precision) for precision in ("int8", "float32"))
    assert int8.dtype == "int8" and cosines(int8.embed(rgb), exact.embed(rgb)).min() > 0.99


@pytest.mark.usefixtures("optimised_graphs")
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


def test_the_text_tower_in_int8():
    tensors = read_siglip_weights(None, "text_model")
    first_block = (name for name in tensors if "layers." not in name or "layers.0." in name)  # quick to convert
    save_file({f"text_model.{name}": tensors[name] for name in first_block}, "model.safetensors")
    shutil.copy(siglip_file("spiece.model", None), ".")
    int8, exact = (TextTower(".", dtype).embed(["dog", "a red car", "slicing onions"]) for dtype in ("int8", "float32"))
    assert cosines(int8, exact).min() > 0.99 and cosines(int8 - exact.mean(0), exact - exact.mean(0)).min() > 0.9
