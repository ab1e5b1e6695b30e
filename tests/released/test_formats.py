"""What d9a357f stored must open, whole, and give what it gave then. `make.py` wrote the files."""

import json
import shutil
from pathlib import Path

import keras
import pytest
import yaml
from numpy.testing import assert_allclose

import abivirnet
from abivirnet.models import Captioner
from tests.released import project

STORED = Path(__file__).with_name("d9a357f")
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.fixture(autouse=True)
def in_the_project(in_scratch_folder, monkeypatch):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    monkeypatch.setenv("PATH", "")  # the scores were taken without Java
    with project.videos_at_one_place():
        yield


@pytest.fixture
def no_decoding(monkeypatch):
    """A video is still opened, to see whether the release read it rightly."""
    for reader in ("frames.Display", "shots._small_frames"):
        monkeypatch.setattr(f"abivirnet.video.{reader}", lambda *_: pytest.fail("A video was decoded again."))


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("folder", EXPECTED["models"])
def test_a_model_opens_both_ways_and_is_saved_as_it_was(folder):
    captioner, expected = Captioner.load(folder), EXPECTED["models"][folder]
    captioner.save("again")
    for network in (captioner.network, *(keras.saving.load_model(f"{one}/model.keras") for one in (folder, "again"))):
        assert project.outline(network) == expected["outline"]
        assert_allclose(project.logits(network), expected["logits"], atol=1e-4)
    assert holds(*(json.loads(Path(one, "model.json").read_text()) for one in ("again", folder)))


def test_a_models_ngrams_are_found_under_their_hashes():
    captioner = Captioner.load("grounded")
    clips = json.loads(Path("animals.json").read_text()).values()
    for phrase in ("cat", "a dog runs", "is on the grass"):
        expected = sum(any(phrase in caption for caption in captions) for captions in clips)
        assert captioner.frequencies.count(captioner.vocabulary.encode(phrase)) == expected > 1


def test_a_keras_file_with_every_layer():
    outputs = project.layer_outputs(keras.saving.load_model("layers.keras"))
    for ours, expected in zip(outputs, EXPECTED["layers"], strict=True):
        assert_allclose(ours, expected, atol=1e-4)


def test_a_model_captions_video_with_its_own_copy_of_the_motion_network():
    shutil.rmtree("runs/motion")
    assert dict(abivirnet.caption_all("videos", "runs/captions", precision="float32")) == EXPECTED["captions"]
    assert len(set(EXPECTED["captions"].values())) > 1


def test_a_finished_run_is_found_and_not_trained_again():
    weights = Path("runs/captions/model/model.keras").read_bytes()
    assert abivirnet.run(abivirnet.load_settings(**project.FINISHED)) == pytest.approx(EXPECTED["scores"], abs=1e-3)
    assert sorted(path.name for path in Path("runs").glob("[!.]*")) == ["animals", "captions", "motion"]
    assert Path("runs/captions/model/model.keras").read_bytes() == weights


def test_an_unfinished_run_ends_as_it_would_have(caplog):
    caplog.set_level("INFO")
    assert abivirnet.train(abivirnet.load_settings(**project.UNFINISHED)) == Path("runs/animals/model")
    assert "checkpoint at update 6" in caplog.text
    for column, values in project.history("runs/animals").items():
        assert_allclose(values, EXPECTED["history"][column], rtol=1e-3)


@pytest.mark.parametrize("removed", ["nothing", "motion-*"])
def test_features_and_descriptors_are_used_again(no_decoding, removed):
    for folder in Path("cache/features/v1").glob(removed):
        shutil.rmtree(folder)  # they are then made from the stored descriptors, by the stored network
    dataset = abivirnet.load_dataset(abivirnet.load_settings(**project.FINISHED))
    for clip, expected in EXPECTED["features"].items():
        assert_allclose(dataset.features(clip).astype(float).sum(0)[-12:], expected, rtol=2e-3, atol=1e-3)


def test_a_motion_run_is_found_and_scores_the_same(no_decoding):
    weights = Path("runs/motion/model/motion.keras").read_bytes()
    assert abivirnet.pretrain_motion("videos", **project.MOTION) == EXPECTED["accuracy"]
    assert Path("runs/motion/model/motion.keras").read_bytes() == weights


def test_tallies_give_the_same_scores_and_intervals():
    (ours,), (expected,) = abivirnet.compare("runs/captions")["runs"], EXPECTED["comparison"]["runs"]
    assert ours["scores"] == {name: pytest.approx(score) for name, score in expected["scores"].items()}


def test_a_model_describes_video_as_it_did():
    cues = abivirnet.describe("videos", model="runs/captions", precision="float32")
    found = {video: [[cue.start, cue.end, cue.text] for cue in cues[video]] for video in cues}
    assert found == {video: [cue[:3] for cue in stored] for video, stored in EXPECTED["cues"].items()}


@pytest.mark.parametrize("run", ["captions", "animals"])
def test_saved_settings_read_back(run):
    path = Path("runs", run, "settings.yaml")
    assert holds(abivirnet.load_settings(path).model_dump(mode="json"), yaml.safe_load(path.read_text()))
