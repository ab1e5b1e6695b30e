import json
import pickle
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from abivirnet.backbones.table import BACKBONES
from abivirnet.metrics.clip_counts import ClipCounts
from abivirnet.models import Captioner
from tests.support import ROOT, TINY, toy_dataset, write_toy_corpus
from tests.tallies import save_counts


@pytest.fixture
def script(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        with pytest.raises(SystemExit) as status:
            runpy.run_path(str(ROOT / "utils" / f"{name}.py"), run_name="__main__")
        return status.value.code, capsys.readouterr()

    return run


def test_fetch_weights_gets_all_that_siglip_needs(script, monkeypatch):
    downloads = []
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *arguments, **options: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda _, name, revision: downloads.append(name) or name)
    save_file({"vision_model.embeddings.position_embedding.weight": np.ones((2, 2), "float32")}, "model.safetensors")
    status, printed = script("fetch_weights", "siglip")
    assert (status, sorted(downloads)) == (0, ["model.safetensors", "spiece.model"])
    assert printed.out == f"siglip\t{BACKBONES['siglip']('.').fingerprint}\n"


def test_shrink_model_halves_the_weights_and_drops_local_paths(script):
    dataset = toy_dataset()
    captioner = Captioner.create(dataset, **TINY | {"decoder_size": 300})
    captioner.save("large")
    description = json.loads(Path("large/model.json").read_text())
    description["streams"][0] |= {"name": "pixels", "weights": "/home/someone/weights"}
    Path("large/model.json").write_text(json.dumps(description))
    assert script("shrink_model", "large", "small", "--published")[0] == 0
    assert Path("small/model.keras").stat().st_size < 0.6 * Path("large/model.keras").stat().st_size
    small = Captioner.load("small")
    (stream,) = small.description.streams
    assert (stream.weights, stream.fingerprint) == (None, BACKBONES["pixels"]().fingerprint)
    for ours, expected in zip(small.network.get_weights(), captioner.network.get_weights(), strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-3, atol=1e-6)


def test_compare_presets_gives_the_mean_and_spread_of_its_runs(script, monkeypatch):
    monkeypatch.setenv("PATH", "")
    Path("toy.yaml").write_text(json.dumps(write_toy_corpus() | {"MAX_UPDATES": 2}))
    rows = "--presets", "demo", "--also", "again", "SAMPLES_SHOWN=0"
    status, printed = script("compare_presets", "-c", "toy.yaml", *rows, "--seeds", "2", "SEED=7")
    found = [
        json.loads(Path(f"runs/compare/demo-{seed}/test_scores.json").read_text())["perplexity"] for seed in (7, 8)
    ]
    assert status == 0 and found[0] != found[1]
    *_, perplexity, _, difference, _ = printed.out.splitlines()[-1].split("|")
    assert perplexity == f" {np.mean(found):.1f} ± {np.std(found, ddof=1):.1f} " and difference.startswith(" +0.0 (")


def test_compare_presets_tests_a_difference_against_the_spread_of_seeds():
    script = runpy.run_path(str(ROOT / "utils/compare_presets.py"))
    paired_test = script["paired_test"]
    difficulty = np.random.default_rng(0).uniform(0, 1, (50, 1))

    def runs(*gains):
        references = {str(clip): ["a"] for clip in range(50)}
        for gain in gains:
            counts = ClipCounts(list(references), {"CIDEr": np.hstack([difficulty + gain, np.ones((50, 1))])})
            save_counts(Path(str(gain)), counts, references)
        return [Path(str(gain)) for gain in gains]

    assert paired_test(runs(0.02, 0.02), runs(0, 0)) == "+2.0 (+2.0 to +2.0), p = 0.001"
    assert paired_test(runs(-0.08, 0.12), runs(0, 0)).startswith("+2.0 (-8.0 to +12.0), p = 0.")
    normal = 100 * (difficulty.mean() + np.array([-1.96, 1.96]) * difficulty.std() / np.sqrt(50))
    assert list(map(float, script["own_interval"](runs(0, 0)).split(" to "))) == pytest.approx(normal, abs=1)


def test_convert_yao(script):
    assert "CAP.pkl" in script("convert_yao", ".", "out")[1].err
    captions = {"vid1": [{"cap_id": "0", "caption": "a cat"}]}
    parts = {"CAP": captions, "FEAT_key_vidID_value_features": {"vid1": np.eye(2)}, "train": ["vid1_0"]}
    for name, value in (parts | {"valid": [], "test": []}).items():
        Path(f"{name}.pkl").write_bytes(pickle.dumps(value, protocol=2))
    assert script("convert_yao", ".", "out")[0] == 0
    assert json.loads(Path("out/captions.jsonl").read_text()) == {"video": "vid1", "split": "train", "caption": "a cat"}
    assert np.array_equal(np.load("out/features/vid1.npy"), np.eye(2))
