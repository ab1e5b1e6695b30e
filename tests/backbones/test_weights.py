import errno
import hashlib
import io
import os
import socket
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import huggingface_hub.constants
import numpy as np
import pytest

from abivirnet import AbivirnetError
from abivirnet.backbones import GoogLeNet, SigLIP
from abivirnet.backbones.downloads import Published, fetch, weights_folder
from abivirnet.backbones.googlenet.caffe import read_caffemodel
from abivirnet.backbones.googlenet.network import build_googlenet
from abivirnet.backbones.googlenet.weights import (
    MINIPLACES,
    convolutions,
    read_fine_tuned_weights,
    read_googlenet_weights,
)
from abivirnet.backbones.siglip.weights import siglip_file
from abivirnet.backbones.table import BACKBONES
from tests.support import SHARED, needs_shared, texture


def field(number, payload):
    """A length-delimited protobuf field, encoded by hand."""

    def varint(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)

    return varint(number << 3 | 2) + varint(len(payload)) + payload


def caffemodel(layers, old):
    layer_field, name_field, blob_field = (2, 4, 6) if old else (100, 1, 7)
    return field(1, b"net") + b"".join(
        field(
            layer_field,
            field(name_field, name.encode())
            + b"".join(field(blob_field, field(5, blob.astype("<f4").tobytes())) for blob in blobs),
        )
        for name, blobs in layers.items()
    )


def test_both_encodings_give_one_network_and_each_variant_has_its_mean():
    random = np.random.default_rng(0)
    layers = {
        name: [
            random.normal(0, (2 / channels) ** 0.5 / size, filters * channels * size**2),
            random.normal(size=filters),
        ]
        for name, size, channels, filters in convolutions()
    } | {"loss1/fc": [np.ones(3)]}
    Path("old.caffemodel").write_bytes(caffemodel(layers, old=True))
    Path("new.caffemodel").write_bytes(caffemodel(layers, old=False))
    assert np.array_equal(read_caffemodel(Path("new.caffemodel"))["conv2/3x3"][1], layers["conv2/3x3"][1].astype("f"))
    objects, scenes = BACKBONES["googlenet_objects"]("old.caffemodel"), BACKBONES["googlenet_scenes"]("new.caffemodel")
    assert objects.fingerprint == scenes.fingerprint

    rgb, network = random.integers(0, 256, (2, 224, 224, 3), "uint8"), GoogLeNet(weights="old.caffemodel")
    for backbone, mean in ((objects, [104, 117, 123]), (scenes, [105.417, 113.753, 116.047])):
        expected = network(rgb[..., ::-1] - np.array(mean))
        np.testing.assert_allclose(backbone.embed(rgb), expected, rtol=1e-3, atol=1e-3)
        np.testing.assert_allclose(backbone.embed(rgb[1:]), expected[1:], rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("content", [None, b"", b"<html>Not found</html>", caffemodel({"fc": [np.ones(2)]}, True)])
def test_wrong_weights_are_refused(content):
    if content is not None:
        Path("wrong.bin").write_bytes(content)
    for backbone in (GoogLeNet, SigLIP):
        with pytest.raises(AbivirnetError, match=r"wrong\.bin"):
            backbone(weights="wrong.bin")


@pytest.fixture
def publisher(tmp_path):
    """The address of a server on loopback that serves the test's folder."""
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


def test_a_download_happens_once(publisher):
    Path("w.bin").write_bytes(b"weights")
    source = Published(f"{publisher}/w.bin", f"sha1:{hashlib.sha1(b'weights').hexdigest()}")
    assert fetch(source, Path.stat).read_bytes() == b"weights"
    Path("w.bin").unlink()
    assert fetch(source, Path.stat).read_bytes() == b"weights"


def test_only_the_named_member_leaves_an_archive(publisher):
    with tarfile.open("w.tar.gz", "w:gz") as archive:
        for name in ("../escaped", "folder/w.bin"):
            entry = tarfile.TarInfo(name)
            entry.size = len(name)
            archive.addfile(entry, io.BytesIO(name.encode()))
    assert fetch(Published(f"{publisher}/w.tar.gz", member="w.bin"), Path.stat).read_bytes() == b"folder/w.bin"
    assert [path.name for path in weights_folder().iterdir()] == ["w.bin"] and not Path("escaped").exists()


@pytest.mark.parametrize(
    ("name", "options", "check"),
    [
        ("missing.bin", {}, Path.stat),
        ("w.bin", {"checksum": "sha1:" + "0" * 40}, Path.stat),
        ("w.bin", {"member": "w.bin"}, Path.stat),
        ("w.bin", {}, read_caffemodel),
    ],
)
def test_a_failed_download_keeps_nothing_and_says_what_to_do(publisher, name, options, check):
    Path("w.bin").write_bytes(b"<html>Moved</html>")
    with pytest.raises(AbivirnetError) as raised:
        fetch(Published(f"{publisher}/{name}", **options), check)
    assert f"Get {publisher}/{name}" in str(raised.value) and str(weights_folder() / name) in str(raised.value)
    assert not list(weights_folder().iterdir())


@pytest.fixture
def refusing():
    """A port of our own on loopback, at which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def test_a_failed_download_gives_its_cause(publisher, refusing, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", "hub")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # between the client's tries
    download = huggingface_hub.hf_hub_download
    for address, cause in ((refusing, os.strerror(errno.ECONNREFUSED)), (publisher, "404")):
        with pytest.raises(AbivirnetError, match=rf"weights \((\[Errno \d+\] )?{cause}"):
            fetch(Published(f"{address}/w.bin"), Path.stat)
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", partial(download, endpoint=address, token=False))
        with pytest.raises(AbivirnetError, match=rf"siglip-base-patch16-224 \([^/]*{cause}"):
            siglip_file("spiece.model", None)


@needs_shared
def test_the_scenes_network_is_the_imagenet_one_with_its_last_blocks_changed():
    before = read_googlenet_weights(SHARED / "googlenet/imagenet.caffemodel")
    after = read_fine_tuned_weights(MINIPLACES)
    changed = {name.split("/")[0] for name in before if not np.array_equal(before[name].astype("float16"), after[name])}
    assert changed == {"inception_4e", "inception_5a", "inception_5b"}


def test_the_scenes_network_needs_no_download_and_takes_no_published_weights():
    scenes = BACKBONES["googlenet_miniplaces"]()
    features = scenes.embed(np.stack([scenes.prepare(texture(seed)) for seed in (0, 1)]))
    assert features.shape == (2, 1024) and abs(features[0] - features[1]).max() > 0.1
    as_trained = build_googlenet(read_fine_tuned_weights(MINIPLACES), "float32", scenes.preprocessing.size)
    frames = np.stack([scenes.prepare(texture(seed)) for seed in (0, 1)])
    assert features == pytest.approx(np.array(as_trained(scenes.preprocessing.scale(frames))) / 2, abs=1e-3)
    Path("places.caffemodel").write_bytes(caffemodel({"fc": [np.ones(2)]}, True))
    with pytest.raises(AbivirnetError, match="use the stream googlenet_scenes"):
        BACKBONES["googlenet_miniplaces"]("places.caffemodel")
