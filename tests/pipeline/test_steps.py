from pathlib import Path

import numpy as np
import pytest

import abivirnet
from abivirnet import AbivirnetError, load_settings
from abivirnet.pipeline import runs
from tests.support import write_video


@pytest.fixture
def settings():
    np.savez("features.npz", **{f"c{number}": np.full((2, 192), number + 1.0) for number in range(5)})
    Path("mine.txt").write_text("".join(f"c{number}\tclip {number}\n" for number in range(5)))
    data = {"CAPTIONS": "mine.txt", "FEATURE_FILES": {"pixels": "features.npz"}, "PRESET": "demo", "MAX_EPOCH": 1}
    return lambda **changes: load_settings(**data | changes)


def pretend_to_train(settings):
    dataset = abivirnet.load_dataset(settings)
    folder, finished = runs.claim_run(settings, dataset)
    (folder / "model").mkdir(exist_ok=True)
    runs.mark_finished(folder, dataset)
    return folder.name, finished


def test_each_set_of_settings_and_data_gets_its_own_run(settings):
    assert pretend_to_train(settings()) == ("mine", False)
    assert pretend_to_train(settings(LR=1)) == ("mine-2", False)
    assert pretend_to_train(settings(BEAM_SIZE=2)) == ("mine", True)
    assert runs.find_run(settings(LR=1, MODE="sampling")).name == "mine-2"
    with pytest.raises(AbivirnetError, match="no trained model for these settings"):
        runs.find_run(settings(LR=2))
    Path("mine.txt").write_text(Path("mine.txt").read_text().replace("clip", "film"))
    assert pretend_to_train(settings()) == ("mine-3", False)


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
    assert abivirnet.caption(video, abivirnet.train(settings()))
    unknown = settings(FEATURE_FILES={"vgg": "features.npz"})
    with pytest.raises(AbivirnetError, match="cannot be made from a video"):
        abivirnet.caption(video, abivirnet.train(unknown))
    with pytest.raises(AbivirnetError, match=r"FEATURE_NAMES = \['pixels'\]"):
        abivirnet.evaluate(unknown, model="runs/mine")


def test_ids_that_match_no_file_are_shown(settings):
    Path("mine.txt").write_text("vid1\ta cat\n")
    with pytest.raises(AbivirnetError, match=r"captions have vid1; the files are c0, c1.*ID_MAPPING"):
        abivirnet.train(settings())
