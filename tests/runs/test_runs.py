import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import abivirnet
from abivirnet import AbivirnetError, load_settings
from abivirnet.backbones.table import BACKBONES
from abivirnet.runs.identity import find_run, results_folder
from abivirnet.runs.training import train_run
from tests.support import write_video


@pytest.fixture
def settings():
    np.savez("features.npz", **{f"c{number}": np.full((2, 192), number + 1.0) for number in range(5)})
    Path("mine.txt").write_text("".join(f"c{number}\tclip {number}\n" for number in range(5)))
    data = {"CAPTIONS": "mine.txt", "FEATURE_FILES": {"pixels": "features.npz"}, "PRESET": "demo", "MAX_EPOCH": 1}
    return lambda **changes: load_settings(**data | changes)


def pretend_to_train(settings):
    """Returns the run's name, and whether it was already trained."""
    fit = mock.Mock(side_effect=lambda *arguments: (arguments[3] / "model").mkdir())
    with (
        mock.patch("abivirnet.training.fit.fit", fit),
        mock.patch("abivirnet.runs.training.starting_captioner"),
        mock.patch("abivirnet.runs.training._finish"),
        mock.patch("abivirnet.runs.training.check_model"),
    ):
        return train_run(settings)[0].name, not fit.called


def test_another_precision_gives_other_features_and_the_same_run(settings, monkeypatch):
    class Rounding(BACKBONES["pixels"]):
        needs_keras = True  # and so is given a precision

        def embed(self, frames):
            return super().embed(frames) + len(self.dtype)

    monkeypatch.setitem(BACKBONES, "pixels", Rounding)
    for number in range(5):
        write_video(f"videos/c{number}.mp4", 2)
    raw = {"FEATURE_FILES": {}, "VIDEOS": "videos"}
    assert pretend_to_train(settings(PRECISION="float32", **raw)) == ("mine-demo", False)
    assert pretend_to_train(settings(PRECISION="bfloat16", **raw)) == ("mine-demo", True)
    kinds = [abivirnet.load_dataset(settings(PRECISION=one, **raw)) for one in ("float32", "bfloat16")]
    assert not np.array_equal(*(dataset.features("c0") for dataset in kinds))


def test_each_set_of_settings_and_data_gets_its_own_run(settings):
    assert pretend_to_train(settings()) == ("mine-demo", False)
    assert pretend_to_train(settings(LR=1)) == ("mine-demo-2", False)
    assert pretend_to_train(settings(BEAM_SIZE=2)) == ("mine-demo", True)
    assert find_run(settings(LR=1, MODE="sampling")).name == "mine-demo-2"
    with pytest.raises(AbivirnetError, match="no trained model for these settings"):
        find_run(settings(LR=2))
    Path("mine.txt").write_text(Path("mine.txt").read_text().replace("clip", "film"))
    assert pretend_to_train(settings()) == ("mine-demo-3", False)
    assert pretend_to_train(settings(OVERWRITE=True)) == ("mine-demo-3", False)
    Path("runs/mine-demo-2/settings.yaml").write_text("UNKNOWN: 1")
    Path("mine.txt").write_text(Path("mine.txt").read_text().replace("film", "clip"))
    assert pretend_to_train(settings()) == ("mine-demo", True)
    assert find_run(settings(MODE="sampling", SEED=5)).name == "mine-demo"


def test_runs_are_named_after_their_presets_and_a_link_to_one_is_no_second_run(settings):
    presets = ["peris_objects", "peris_objects_blstm", "recommended"]
    assert [pretend_to_train(settings(PRESET=preset))[0] for preset in presets] == [
        "mine-peris_objects",
        "mine-peris_objects_blstm",
        "mine",
    ]
    assert find_run(settings(PRESET="peris_objects")).name == "mine-peris_objects"
    Path("runs/mine-2").symlink_to("mine-peris_objects")
    assert pretend_to_train(settings(PRESET="peris_objects")) == ("mine-peris_objects", True)
    shutil.rmtree("runs/mine-peris_objects")
    assert pretend_to_train(settings(PRESET="recommended", LR=1)) == ("mine-3", False)


def test_a_users_own_settings_file_and_another_models_scores_are_kept(settings):
    pretend_to_train(settings(STORE_PATH="here"))
    assert results_folder(settings(STORE_PATH="here"), Path("here/model")) == Path("here")
    assert results_folder(settings(STORE_PATH="here"), Path("elsewhere")) is None
    assert results_folder(settings(STORE_PATH="here", SPLIT_SEED=5), Path("here")) is None
    Path("settings.yaml").write_text("LR: 1")
    with pytest.raises(AbivirnetError, match="would replace your"):
        abivirnet.train(settings(STORE_PATH="."))


def test_a_lone_reference_is_a_sentence(monkeypatch):
    monkeypatch.setenv("PATH", "")
    sentences = {"a": "a dog runs", "b": "two cats sleep"}
    assert abivirnet.score(sentences, sentences)["Bleu_1"] == pytest.approx(100)


def test_train_clips_validate_where_only_a_test_split_is_named(settings):
    Path("mine.txt").write_text("id,caption,split\nc0,a,test\n" + "".join(f"c{n},a,train\n" for n in range(1, 5)))
    splits = abivirnet.load_dataset(settings()).splits
    assert (len(splits["train"]), len(splits["val"]), splits["test"]) == (3, 1, ["c0"])


def test_a_named_run_is_never_overwritten_unasked(settings):
    pretend_to_train(settings(STORE_PATH="here"))
    Path("here/notes.txt").write_text("mine")
    with pytest.raises(AbivirnetError, match=r"other settings \(LR\)"):
        pretend_to_train(settings(STORE_PATH="here", LR=1))
    assert pretend_to_train(settings(STORE_PATH="here", LR=1, OVERWRITE=True)) == ("here", False)
    assert load_settings("here/settings.yaml") == settings(STORE_PATH="here", LR=1)
    assert Path("here/notes.txt").exists()


def test_declared_features_caption_raw_video_and_others_say_why_not(settings):
    video = write_video("clip.mp4", 4)
    assert abivirnet.caption(video, abivirnet.train(settings()), precision="float32")
    unknown = settings(FEATURE_FILES={"vgg": "features.npz"})
    with pytest.raises(AbivirnetError, match="cannot be made from a video"):
        abivirnet.caption(video, abivirnet.train(unknown), precision="float32")
    with pytest.raises(AbivirnetError, match=r"FEATURE_NAMES = \['pixels'\]"):
        abivirnet.evaluate(unknown, model="runs/mine-demo")


def test_ids_that_match_no_file_are_shown(settings):
    Path("mine.txt").write_text("vid1\ta cat\n")
    with pytest.raises(AbivirnetError, match=r"captions have vid1; the files are c0, c1.*ID_MAPPING"):
        abivirnet.train(settings())


def test_a_motion_network_is_found_where_it_was_written_unless_the_data_has_one(settings):
    def weights():
        return settings(DATA_ROOT_PATH="data", BACKBONE_WEIGHTS={"motion": "runs/motion"}).weights_of("motion_pooled")

    Path("runs/motion").mkdir(parents=True)
    assert weights() == Path("runs/motion").absolute()
    Path("data/runs/motion").mkdir(parents=True)
    assert weights() == Path("data/runs/motion").absolute()


def test_a_run_follows_data_that_has_moved_but_not_other_data(settings):
    def at(folder):
        return settings(DATA_ROOT_PATH=Path(folder).absolute(), STORE_PATH="run")

    Path("old").mkdir()
    for name in ("mine.txt", "features.npz"):
        shutil.copy(name, "old")
    assert pretend_to_train(at("old")) == ("run", False)
    with pytest.raises(AbivirnetError, match=r"other settings \(DATA_ROOT_PATH\)"):  # the old data is still there
        pretend_to_train(at("."))
    Path("old").rename("new")
    assert results_folder(at("new"), Path("run")) is None  # until the data has been seen to be the same
    assert pretend_to_train(at("new")) == ("run", True)
    assert Path("new").absolute() == load_settings("run/settings.yaml").DATA_ROOT_PATH
    Path("new").rename("newer")
    Path("newer/mine.txt").write_text(Path("mine.txt").read_text().replace("clip", "film"))
    with pytest.raises(AbivirnetError, match="had other data"):
        pretend_to_train(at("newer"))


def test_a_run_that_followed_its_data_does_not_lend_its_paths_to_other_settings(settings):
    assert pretend_to_train(settings()) == ("mine-demo", False)
    Path("new").mkdir()
    for name in ("mine.txt", "features.npz"):
        shutil.move(name, "new")
    assert pretend_to_train(settings(DATA_ROOT_PATH="new")) == ("mine-demo", True)
    shutil.copy("new/features.npz", ".")
    Path("mine.txt").write_text(Path("new/mine.txt").read_text().replace("clip", "film"))
    assert pretend_to_train(settings()) == ("mine-demo-2", False)


def test_a_run_that_used_a_removed_setting_gives_way_to_a_plain_one(settings):
    pretend_to_train(settings())
    shutil.copytree("runs/mine-demo", "runs/mine-demo-2", copy_function=shutil.copy)
    with Path("runs/mine-demo-2/settings.yaml").open("a") as file:
        file.write("AVERAGE_LAST: 3\n")
    assert find_run(settings()).name == "mine-demo"
    assert pretend_to_train(settings()) == ("mine-demo", True)


def test_a_run_of_the_release_is_kept_when_its_videos_are_read_anew(monkeypatch):
    monkeypatch.setenv("PATH", "")
    for number in range(3):
        write_video(f"videos/{number}.mp4", [np.full((16, 1280, 3), 60 * number, "uint8")])  # untagged HD
    Path("c.txt").write_text("".join(f"{number}\ta shade\n" for number in range(3)))
    given = {"PRESET": "demo", "VIDEOS": "videos", "CAPTIONS": "c.txt", "STORE_PATH": "run", "MAX_UPDATES": 1}
    abivirnet.train(load_settings(**given))
    Path("run/data.sha256").write_text("0" * 64)
    with pytest.raises(AbivirnetError, match="had other data"):
        abivirnet.train(load_settings(**given))
    Path("run/settings.yaml").write_text(Path("run/settings.yaml").read_text().replace("TOKENIZER: auto\n", ""))
    assert abivirnet.train(load_settings(**given)) == Path("run/model")
