"""A config.py of the original ABiViRNet, and config files that set nothing."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import abivirnet
from abivirnet import AbivirnetError, load_settings
from abivirnet.cli import main
from tests.support import SHARED, needs_shared, toy_dataset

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


def test_keys_that_mean_the_same_are_taken_and_the_neutral_pass_in_silence(write, caplog):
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
    assert not caplog.text and (s.LAYER_NOISE, s.LR_DECAY) == (0, None)


def test_a_switch_that_is_off_overrules_its_value(write):
    off = dict.fromkeys(("USE_DROPOUT", "EARLY_STOP", "BEAM_SEARCH", "NORMALIZE_SAMPLING", "ENCODER_HIDDEN_SIZE"), 0)
    s = load_settings(write(**off, PATIENCE=20, BEAM_SIZE=10, ALPHA_FACTOR=0.6, N_LAYERS_ENCODER=1))
    assert (s.DROPOUT_P, s.PATIENCE, s.BEAM_SIZE, s.LENGTH_PENALTY, s.ENCODER_LAYERS) == (0, 0, 1, 0, 0)


def test_a_key_counts_only_where_it_has_an_effect(write):
    one_way = {"BIDIRECTIONAL_ENCODER": False, "BIDIRECTIONAL_DEEP_ENCODER": True}
    s = load_settings(write(**one_way, N_LAYERS_ENCODER=1, RHO=0.5, RECURRENT_WEIGHT_DECAY=0.003), LR_DECAY=20)
    assert (s.BIDIRECTIONAL_ENCODER, s.RECURRENT_L2_PENALTY, s.LR_DECAY) == (False, None, 20)
    with pytest.raises(AbivirnetError, match=r"(?s)DEEP_ENCODER: True.*RHO: 0\.5"):
        load_settings(write(**one_way, N_LAYERS_ENCODER=2, RHO=0.5, OPTIMIZER="RMSprop"))
    with pytest.raises(AbivirnetError, match="schedule of its own"):
        load_settings(write(LR_DECAY=20, LR_SCHEDULE="cosine"))


def test_all_that_would_change_the_result_are_refused_at_once(write, capsys):
    changes = {"USE_PRELU": True, "INIT_LAYERS": [], "N_GPUS": 2, "MY_TRICK": 1, "LENGTH_PENALTY": True}
    changes |= {
        "DESCRIPTION_FILES": {"train": "other.txt"},
        "TOKENIZATION_METHOD": "tokenize_basic",
        "BATCH_NORMALIZATION_MODE": 0,
    }
    assert main(["run", "-c", write(**changes, USE_BATCH_NORMALIZATION=True)]) == 1
    lines = capsys.readouterr().err.splitlines()
    assert {line.split(":")[0].strip() for line in lines[1:]} == set(changes)
    assert "  USE_PRELU: True is not supported. Set it to False." in lines


@needs_shared
@pytest.mark.parametrize(
    ("year", "expected"),
    [
        (
            "2016",
            {"TARGET_TEXT_EMBEDDING_SIZE": 301, "ENCODER_HIDDEN_SIZE": 717, "ATTENTION_SIZE": 484, "DROPOUT_P": 0.5}
            | {"LR_DECAY": 20, "EVAL_EACH": 1000, "EVAL_EACH_EPOCHS": False, "LAYER_NORMALIZATION": False},
        ),
        (
            "2017",
            {"DEEP_OUTPUT_LAYERS": (("linear", 420),), "LAYER_NOISE": 0.01, "LAYER_NORMALIZATION": True}
            | {"DROPOUT_P": 0, "LENGTH_PENALTY": 0.6, "RECURRENT_L2_PENALTY": 0, "TOKENIZER": "icann"},
        ),
        (
            "2019",
            {"DECODER": "conditional_lstm", "EPSILON": 1e-9, "RECURRENT_INITIALIZER": "orthogonal", "LOWERCASE": False}
            | {"LENGTH_PENALTY": 0, "LABEL_SMOOTHING": 0.1, "LR_DECAY": None, "TOKENIZER": "spaces"},
        ),
    ],
)
def test_each_published_version_is_read_as_it_stands(write, caplog, year, expected):
    published = json.loads((SHARED.parent / "cases/original-settings.json").read_text())[year]
    Path("config.py").write_text(f"def load_parameters():\n    return {published!r}")
    settings = load_settings("config.py", DATA_ROOT_PATH="data")
    assert {name: getattr(settings, name) for name in expected} == expected
    assert not caplog.text


def test_a_config_with_all_that_was_built_for_it_trains_and_scores(write):
    dataset = toy_dataset()
    for split, clips in dataset.splits.items():
        frames = []
        for clip in clips:
            for number, row in enumerate(dataset.features(clip)[:2]):
                frames.append(f"{clip}-{number}.npy")
                np.save(f"data/{frames[-1]}", row)
        sentences = [f'{text.capitalize()}, "now".' for clip in clips for text in dataset.captions[clip]]
        texts = {"{}_list": clips, "{}_descriptions": sentences}
        texts |= {"ImageNet/{}_feat_list": frames, "ImageNet/{}_feat_counts": ["2"] * len(clips)}
        for name, lines in texts.items():
            Path(f"data/Annotations/{name.format(split)}.txt").write_text("\n".join(lines))
        np.save(f"data/Annotations/{split}_descriptions_counts.npy", [3] * len(clips))
    sizes = {"TARGET_TEXT_EMBEDDING_SIZE": 16, "DECODER_HIDDEN_SIZE": 16, "DEEP_OUTPUT_LAYERS": [("linear", 12)]}
    switches = {"USE_NOISE": True, "USE_BATCH_NORMALIZATION": True, "USE_DROPOUT": False, "INNER_INIT": "orthogonal"}
    rates = {"LR": 0.03, "LR_DECAY": 4, "LR_GAMMA": 0.5, "EPSILON": 1e-9, "WEIGHT_DECAY": 1e-4, "BATCH_SIZE": 12}
    others = {"MAX_EPOCH": 9, "EVAL_EACH": 3, "EVAL_EACH_EPOCHS": True, "BEAM_SIZE": 2, "STORE_PATH": "run"}
    config = write(**sizes, **switches, **rates, **others, TOKENIZATION_METHOD="tokenize_icann")
    assert abivirnet.run(load_settings(config))["Bleu_4"] > 80
    with Path("run/history.csv").open() as file:
        assert [float(row["lr"]) for row in csv.DictReader(file)] == [0.03, 0.015, 0.0075]
    words = json.loads(Path("run/model/model.json").read_text())["words"]
    assert set(words) == {"a", "cat", "dog", "bird", "runs", "the", "is", "on", "grass", "now"}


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
