"""A config.py of the original ABiViRNet, and config files that set nothing."""

from pathlib import Path

import pytest

from abivirnet import AbivirnetError, load_settings
from abivirnet.cli import main

USUAL = {
    "DATA_ROOT_PATH": "data",
    "FEATURE_NAMES": ["ImageNet"],
    "DESCRIPTION_FILES": {split: f"Annotations/{split}_descriptions.txt" for split in ("train", "val", "test")},
    "OPTIMIZER": "Adam",
    "LR": 0.002,
    "ENCODER_HIDDEN_SIZE": 7,
    "WEIGHT_DECAY": 0.003,
    "CLIP_C": 2.0,
    "USE_DROPOUT": True,
    "DROPOUT_P": 0.3,
    "OUTPUT_VOCABULARY_SIZE": 0,
    "USE_NOISE": False,
    "NOISE_AMOUNT": 0.01,
    "PARALLEL_LOADERS": 8,
    "LR_DECAY": 0,
}


@pytest.fixture
def write():
    Path("data/Annotations/ImageNet").mkdir(parents=True)
    Path("data/Annotations/train_list.txt").touch()
    Path("data/Annotations/ImageNet/train_feat_list.txt").touch()

    def write(**changes):
        lines = [f"{key} = {value!r}" for key, value in (USUAL | changes).items()]
        body = "\n    ".join([*lines, "helper = 3", "return locals().copy()"])
        Path("config.py").write_text(f"def load_parameters():\n    {body}\n")
        return "config.py"

    return write


def test_keys_that_mean_the_same_are_taken_and_the_ignored_are_listed(write, caplog):
    s = load_settings(write(SEED=4), BATCH_SIZE=5)
    assert ("peris_objects_blstm", ("ImageNet",), (Path("Annotations"),)) == (s.PRESET, s.FEATURE_NAMES, s.CAPTIONS)
    assert (s.OPTIMIZER, s.LR, s.ENCODER_HIDDEN_SIZE, s.DROPOUT_P, s.SEED, s.BATCH_SIZE) == (
        "adamw",
        0.002,
        7,
        0.3,
        4,
        5,
    )
    assert (s.L2_PENALTY, s.WEIGHT_DECAY, s.CLIP_NORM, s.VOCABULARY_SIZE) == (0.003, 0, 2, None)
    assert "These are ignored: NOISE_AMOUNT, PARALLEL_LOADERS." in caplog.text


def test_a_switch_that_is_off_overrules_its_value(write):
    off = dict.fromkeys(("USE_DROPOUT", "EARLY_STOP", "BEAM_SEARCH", "NORMALIZE_SAMPLING", "ENCODER_HIDDEN_SIZE"), 0)
    s = load_settings(write(**off, PATIENCE=20, BEAM_SIZE=10, ALPHA_FACTOR=0.6, N_LAYERS_ENCODER=1))
    assert (s.DROPOUT_P, s.PATIENCE, s.BEAM_SIZE, s.LENGTH_PENALTY, s.ENCODER_LAYERS) == (0, 0, 1, 0, 0)


def test_all_that_would_change_the_result_are_refused_at_once(write, capsys):
    changes = {"USE_NOISE": True, "INIT_LAYERS": [], "RECURRENT_WEIGHT_DECAY": 0.0, "MY_TRICK": 1}
    changes |= {"DESCRIPTION_FILES": {"train": "other.txt"}, "TOKENIZATION_METHOD": "tokenize_basic"}
    assert main(["run", "-c", write(**changes)]) == 1
    lines = capsys.readouterr().err.splitlines()
    assert {line.split(":")[0].strip() for line in lines[1:]} == set(changes)
    assert "  USE_NOISE: True is not supported. Set it to False." in lines


def test_data_that_is_not_there_does_not_start_the_demo(write):
    with pytest.raises(AbivirnetError, match=r"elsewhere/Annotations/train_list.txt\. Check DATA_ROOT_PATH"):
        load_settings(write(DATA_ROOT_PATH="elsewhere"))
    assert list(load_settings("config.py", DATA_ROOT_PATH="data").FEATURE_FILES) == ["ImageNet"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("c.py", "", "c.py sets nothing"),
        ("c.py", "import os\ndef get_config():\n    return {'LR': 1}", "c.py sets nothing"),
        ("c.py", "def load_parameters():\n    return {}", "c.py sets nothing"),
        ("c.py", "def load_parameters():\n    LR = 1", "returns None. Return a dictionary"),
        ("c.py", "def load_parameters():\n    return 1 / 0", "c.py, line 2: ZeroDivisionError"),
        ("c.yaml", "# LR: 1\n", "c.yaml sets nothing"),
        ("c.yaml", "{}", "c.yaml sets nothing"),
    ],
)
def test_a_file_that_gives_no_settings_says_so(name, text, message):
    Path(name).write_text(text)
    with pytest.raises(AbivirnetError, match=message):
        load_settings(name)


def test_settings_outside_the_function_still_count(caplog):
    Path("c.py").write_text("def load_parameters():\n    return {'LR': 0.5}\nSEED = 3")
    assert load_settings("c.py").SEED == 3 and "only those are read" in caplog.text
