import re
from pathlib import Path

import pytest
from pydantic import ValidationError

from abivirnet import AbivirnetError, load_settings
from abivirnet.settings.config_files import PRESETS, parse_overrides
from tests.support import ROOT

DATA = {"VIDEOS": "v", "CAPTIONS": "c.txt"}


def test_order_is_preset_then_file_then_arguments():
    Path("c.py").write_text("size = 8\nPRESET = 'yao_attention'\nLR = 0.5\nBATCH_SIZE = size")
    Path("c.yaml").write_text("preset: yao_attention\nLR: 5e-1\nBATCH_SIZE: 8")
    for config in ("c.py", "c.yaml"):
        settings = load_settings(config, BATCH_SIZE=4)
        assert (settings.OPTIMIZER, settings.LR, settings.BATCH_SIZE) == ("adadelta", 0.5, 4)
    with pytest.raises(ValidationError):
        settings.LR = 1


def test_a_setting_changes_no_other():
    for preset, change in (("recommended", {"MAX_EPOCH": 7}), ("yao_attention", {"WEIGHT_DECAY": 0.1})):
        usual = load_settings(PRESET=preset, **DATA).model_dump()
        assert load_settings(PRESET=preset, **DATA, **change).model_dump() == usual | change


def test_arguments_are_read_as_their_setting_needs():
    words = "lr=1e-3 OPTIMIZER=AdamW LOWERCASE=False MAX_UPDATES=None STORE_PATH=007 FEATURE_NAMES=siglip,pixels"
    settings = load_settings(**parse_overrides([*words.split(), "VIDEOS=a=b", "CAPTIONS=[x.txt, y.txt]"]))
    assert (settings.LR, settings.OPTIMIZER, settings.LOWERCASE, settings.MAX_UPDATES) == (0.001, "adamw", False, None)
    assert (str(settings.STORE_PATH), str(settings.VIDEOS)) == ("007", "a=b")
    assert (settings.FEATURE_NAMES, len(settings.CAPTIONS)) == (("siglip", "pixels"), 2)


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("BATCHSIZE=3", "Did you mean BATCH_SIZE"),
        ("OPTIMIZER=lion", "'adadelta'"),
        ("DROPOUT_P=1.5", "DROPOUT_P cannot be '1.5'"),
        ("LR=nan", "LR cannot be"),
        ("FEATURE_NAMES=vgg", "googlenet_objects"),
        ("CAPTIONS=c.txt", "Set VIDEOS"),
        ("PRESET=best", "yao_attention"),
        ("CAPTIONS=[a", "not valid YAML"),
        ("LR", "KEY=VALUE"),
        ("AVERAGE_LAST=2", "no longer a setting"),
        ("BEAM_SIZE=1001", "BEAM_SIZE cannot be"),
    ],
)
def test_errors_name_the_fix(argument, message):
    with pytest.raises(AbivirnetError, match=message):
        load_settings(**parse_overrides([argument]))


@pytest.mark.parametrize(
    ("text", "message"),
    [("\nLR = ", "line 2: SyntaxError"), ("\nVIDEOS = clips", "line 2: NameError"), ("lr = 1", "write lr as LR")],
)
def test_a_broken_config_is_explained(text, message):
    Path("c.py").write_text(text)
    with pytest.raises(AbivirnetError, match=message):
        load_settings("c.py")


def test_config_py_is_the_demo_until_data_is_named_and_its_comments_are_true():
    assert load_settings(ROOT / "config.py").FEATURE_NAMES == ("pixels",)
    text = (ROOT / "config.py").read_text()
    Path("often.py").write_text(re.sub(r"(?m)^# (?=[A-Z_]+ = )", "", text[: text.index("# The paper's")]))
    assert load_settings("often.py", **DATA) == load_settings(ROOT / "config.py", **DATA)
    Path("paper.py").write_text(re.sub(r"(?m)^# (?=[A-Z_]+ = )", "", text[text.index("# The paper's") :]))
    paper = load_settings("paper.py")
    assert (paper.FEATURE_NAMES, paper.ENCODER_LAYERS) == (("googlenet_objects", "googlenet_miniplaces"), 1)


@pytest.mark.parametrize("name", sorted(path.stem for path in PRESETS.glob("[yp][ae]*.yaml")))
def test_the_papers_presets_follow_the_papers(name):
    s = load_settings(PRESET=name, **DATA)
    assert (s.BATCH_SIZE, s.CAPTIONS_PER_CLIP, s.NUM_FRAMES) == (64, 1, 26)
    assert (("adadelta", 1, 5) if "yao" in name else ("adamw", 0.001, 20)) == (s.OPTIMIZER, s.LR, s.BEAM_SIZE)
    assert (s.EVAL_EACH, s.EVAL_EACH_EPOCHS, s.PATIENCE) == (1000, False, 5)
    assert (("perplexity", False) if "yao" in name else ("Bleu_4", True)) == (s.STOP_METRIC, s.LOWERCASE)
    assert (s.ENCODER_LAYERS, len(s.FEATURE_NAMES)) == ("blstm" in name, 1 + ("scenes" in name or "motion" in name))
    assert (s.ATTENTION == "uniform") == ("mean" in name)
    assert (s.LOSS_PER, s.L2_PENALTY, s.WEIGHT_DECAY, s.INITIAL_STATE_BIAS) == ("caption", 1e-4, 0, True)
    assert ((468, 3518) if "yao" in name else (301, 484)) == (s.TARGET_TEXT_EMBEDDING_SIZE, s.DECODER_HIDDEN_SIZE)
    assert (s.CONTEXT_GATE, s.ATTENTION_PENALTY > 0) == ("yao" in name, "attention" in name)
