"""What each release stored must open, whole, and give what it gave then. `make.py` wrote the files."""

import json
import shutil
from pathlib import Path

import keras
import pytest
import yaml
from numpy.testing import assert_allclose

import abivirnet
from abivirnet.migration.settings import REMOVED_SETTINGS
from abivirnet.models import Captioner
from tests.released import project

PRESET_IN_NAME = {"d9a357f": "", "9cb4654": "-demo"}


class Release:
    def __init__(self, name):
        self.name = name
        self.folder = Path(__file__).with_name(name)
        self.expected = json.loads((self.folder / "expected.json").read_text())
        self.search = {} if name == "d9a357f" else {"BEAM_SIZE": 1}
        self.finished = Path(f"runs/captions{PRESET_IN_NAME[name]}")
        self.unfinished = Path(f"runs/animals{PRESET_IN_NAME[name]}")

    def check_history(self):
        history = project.history(self.unfinished)
        if self.name == "d9a357f":  # it validated averaged weights
            del history["perplexity"]
        for column, values in history.items():
            assert_allclose(values, self.expected["history"][column], rtol=1e-3)


@pytest.fixture(autouse=True, params=PRESET_IN_NAME)
def release(request, in_scratch_folder, monkeypatch):
    release = Release(request.param)
    shutil.copytree(release.folder, ".", dirs_exist_ok=True)
    monkeypatch.setenv("PATH", "")  # the scores were taken without Java
    with project.videos_at_one_place():
        yield release


@pytest.fixture
def no_decoding(monkeypatch):
    """A video is still opened, to see whether the release read it rightly."""
    for reader in ("frames.Display", "scan.Display"):
        monkeypatch.setattr(f"abivirnet.video.{reader}", lambda *_: pytest.fail("A video was decoded again."))


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("number", range(3))
def test_a_model_opens_both_ways_and_is_saved_as_it_was(release, number):
    folder, expected = list(release.expected["models"].items())[number]
    captioner = Captioner.load(folder)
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


def test_a_keras_file_with_every_layer(release):
    outputs = project.layer_outputs(keras.saving.load_model("layers.keras"))
    for ours, expected in zip(outputs, release.expected["layers"], strict=True):
        assert_allclose(ours, expected, atol=1e-4)


def test_a_model_captions_video_with_its_own_copy_of_the_motion_network(release):
    shutil.rmtree("runs/motion")
    assert dict(abivirnet.caption_all("videos", release.finished, precision="float32")) == release.expected["captions"]
    assert len(set(release.expected["captions"].values())) > 1


def test_a_finished_run_is_found_and_not_trained_again(release):
    weights = (release.finished / "model/model.keras").read_bytes()
    assert abivirnet.run(abivirnet.load_settings(**project.FINISHED, **release.search)) == pytest.approx(
        release.expected["scores"], abs=1e-3
    )
    assert sorted(path.name for path in Path("runs").glob("[!.]*")) == [
        release.unfinished.name,
        release.finished.name,
        "motion",
    ]
    assert (release.finished / "model/model.keras").read_bytes() == weights


def test_an_unfinished_run_ends_as_it_would_have(release, caplog):
    caplog.set_level("INFO")
    assert abivirnet.train(abivirnet.load_settings(**project.UNFINISHED)) == release.unfinished / "model"
    assert "checkpoint at update 6" in caplog.text
    release.check_history()


@pytest.mark.parametrize("removed", ["nothing", "motion-*"])
def test_features_and_descriptors_are_used_again(release, no_decoding, removed):
    for folder in Path("cache/features/v1").glob(removed):
        shutil.rmtree(folder)  # they are then made from the stored descriptors, by the stored network
    dataset = abivirnet.load_dataset(abivirnet.load_settings(**project.FINISHED))
    for clip, expected in release.expected["features"].items():
        assert_allclose(dataset.features(clip).astype(float).sum(0)[-12:], expected, rtol=2e-3, atol=1e-3)


def test_a_motion_run_is_found_and_scores_the_same(release, no_decoding):
    weights = Path("runs/motion/model/motion.keras").read_bytes()
    assert abivirnet.pretrain_motion("videos", **project.MOTION) == release.expected["accuracy"]
    assert Path("runs/motion/model/motion.keras").read_bytes() == weights


@pytest.mark.parametrize("release", ["9cb4654"], indirect=True)
def test_an_unfinished_motion_run_ends_as_it_would_have(release, caplog):
    caplog.set_level("INFO")
    with project.tiny_motion_network():
        abivirnet.pretrain_motion("videos", "unfinished_motion", **project.MOTION)
    assert "checkpoint at update 2" in caplog.text and "--overwrite to train anew" in caplog.text
    resumed, left_alone = map(project.history, ("unfinished_motion", "runs/motion"))
    # Its maxima nearly tie, so the rounding of another number of threads moves the loss by 0.2%.
    assert resumed == {column: pytest.approx(values, rel=5e-3) for column, values in left_alone.items()}


def test_tallies_give_the_same_scores_and_intervals(release):
    (ours,), (expected,) = abivirnet.compare(release.finished)["runs"], release.expected["comparison"]["runs"]
    assert ours["scores"] == {name: pytest.approx(score) for name, score in expected["scores"].items()}


def test_a_model_describes_video_as_it_did(release):
    cues = abivirnet.describe("videos", model=release.finished, precision="float32")
    found = {video: [[cue.start, cue.end, cue.text] for cue in cues[video]] for video in cues}
    assert found == {video: [cue[:3] for cue in stored] for video, stored in release.expected["cues"].items()}


@pytest.mark.parametrize("run", ["finished", "unfinished"])
def test_saved_settings_read_back(release, run):
    path = getattr(release, run) / "settings.yaml"
    saved = {name: value for name, value in yaml.safe_load(path.read_text()).items() if name not in REMOVED_SETTINGS}
    assert len(saved) > 70 and holds(abivirnet.load_settings(path).model_dump(mode="json"), saved)


def test_rehearsal_clips_are_whole(release):
    general = Captioner.load("grounded").rehearsal
    if release.name == "d9a357f":
        assert general is None
    else:
        assert_allclose(general.features, project.wave(2, 1, 6))
        assert (general.captions.tolist(), general.styles.tolist()) == ([["a cat"], ["a dog"]], ["", "x"])
