from pathlib import Path

import numpy as np
import pytest

from abivirnet import AbivirnetError, load_dataset, load_settings
from abivirnet.data.features.text_only import _RIDGE, ImaginedFeatures, _fit_ridge, pack_captions

RANDOM = np.random.default_rng(0)


def test_every_caption_is_packed_once():
    for count, texts in ((1, 1), (6, 2), (20, 4), (41, 4)):
        packed = pack_captions([str(number) for number in range(count)])
        assert len(packed) == texts and sorted(map(int, " ".join(packed).split())) == list(range(count))


def test_the_residuals_are_those_of_leaving_each_clip_out():
    text, images = RANDOM.normal(0, 30, (12, 5)), RANDOM.normal(size=(12, 5))
    targets = images - images.mean(0)
    targets -= text * (text * targets).sum() / (text * text).sum()
    for left_out, residual in enumerate(_fit_ridge(text, images)[1]):
        x, y = np.delete(text, left_out, 0), np.delete(targets, left_out, 0)
        kernel = np.linalg.solve(x.T @ x + _RIDGE * np.eye(5), x.T @ y)
        np.testing.assert_allclose(residual, targets[left_out] - text[left_out] @ kernel, atol=1e-5)


def test_a_clip_with_no_video_looks_like_its_topic():
    topics, gap = RANDOM.normal(size=(4, 32)), RANDOM.normal(size=32)
    texts = {f"c{n}": topics[n % 4] + gap + RANDOM.normal(0, 0.2, (2, 32)) for n in range(208)}
    real = {f"c{n}": topics[n % 4] + RANDOM.normal(0, 0.3, (3, 32)) for n in range(200)}
    features = ImaginedFeatures(real | {"validation": np.ones((1, 32))}, texts)
    assert [np.argmax(topics @ features[f"c{n}"].mean(0)) for n in range(200, 208)] == [0, 1, 2, 3] * 2
    assert features["c0"] is real["c0"] and np.array_equal(features["c200"], features["c200"])
    assert not np.array_equal(features.draw("c200", RANDOM), features.draw("c200", RANDOM))
    assert all((features.draw("validation", RANDOM) == 1).all() for _ in range(20))
    with pytest.raises(AbivirnetError, match="over 30 train clips"):
        ImaginedFeatures({"c0": real["c0"]}, texts)


def test_a_run_gives_features_to_train_clips_with_captions_only(monkeypatch):
    animals, topics = ["cat", "dog", "bird"], np.random.default_rng(1).normal(size=(3, 768))

    class Tower:  # in place of the download
        fingerprint = "stand-in"
        dtype = "float32"

        def __init__(self, *arguments):
            pass

        def embed(self, texts):
            return topics[[animals.index(text.split()[1]) for text in texts]]

    monkeypatch.setattr("abivirnet.backbones.siglip.text.TextTower", Tower)
    np.savez("real.npz", **{f"c{n}": topics[n % 3] + RANDOM.normal(0, 0.3, (2, 768)) for n in range(120)})
    splits = ["val"] * 3 + ["train"] * 123 + ["test"]
    rows = "".join(f"c{n},a {animals[n % 3]} runs,{split}\n" for n, split in enumerate(splits))
    Path("captions.csv").write_text(f"video,caption,split\n{rows}")
    data = {"CAPTIONS": "captions.csv", "FEATURE_FILES": {"siglip": "real.npz"}}
    assert len(load_dataset(load_settings(**data)).splits["train"]) == 117
    dataset = load_dataset(load_settings(**data, TEXT_ONLY_CLIPS=True))
    assert (len(dataset.splits["train"]), dataset.splits["test"]) == (123, [])
    assert [np.argmax(topics @ dataset.features(f"c{n}").mean(0)) for n in range(120, 126)] == [0, 1, 2] * 2
