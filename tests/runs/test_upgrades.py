"""A run goes on as it began, whatever an upgrade has changed around it."""

import json
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import yaml

import abivirnet
from abivirnet import AbivirnetError, Settings, load_settings
from abivirnet.inference import trained_models
from abivirnet.migration.settings import _AS_BEFORE, upgraded_given, upgraded_settings
from abivirnet.models import Captioner
from abivirnet.settings import config_files
from tests.released import project
from tests.released.test_formats import Release
from tests.support import STORED, TINY, write_toy_corpus

FIRST = Release("d9a357f")


class Interrupt(keras.callbacks.Callback):
    def on_epoch_begin(self, epoch, logs=None):
        if epoch == 1:
            raise KeyboardInterrupt


@pytest.fixture
def change_preset(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(config_files, "PRESETS", Path(shutil.copytree(config_files.PRESETS, "presets")).absolute())

    def change(name, text):
        path = Path("presets", f"{name}.yaml")
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | yaml.safe_load(text)))

    return change


def test_the_releases_runs_keep_their_values_of_a_changed_preset(change_preset, caplog):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    change_preset("demo", "DROPOUT_P: 0.6\nNUM_FRAMES: 2\nLABEL_SMOOTHING: 0.3\n")
    with pytest.raises(AbivirnetError, match=r"other settings \(DROPOUT_P\)"):  # the user's own change still counts
        abivirnet.train(load_settings(**project.UNFINISHED, DROPOUT_P=0.6, STORE_PATH="runs/animals"))
    without_gate = {name: value for name, value in project.UNFINISHED.items() if name != "CONTEXT_GATE"}
    with pytest.raises(AbivirnetError, match=r"other settings \(CONTEXT_GATE\)"):  # and so does one taken back
        abivirnet.train(load_settings(**without_gate, STORE_PATH="runs/animals"))

    caplog.set_level("INFO")
    assert abivirnet.train(load_settings(**project.UNFINISHED)) == Path("runs/animals/model")
    assert "keeps its own REHEARSAL, TOKENIZER, NUM_FRAMES, DROPOUT_P, FREQUENCY_BIAS, LABEL_SMOOTHING" in caplog.text
    FIRST.check_history()
    with project.videos_at_one_place():
        assert abivirnet.evaluate(load_settings(**project.FINISHED)) == pytest.approx(
            FIRST.expected["scores"], abs=1e-3
        )


def test_what_a_user_gave_is_told_from_the_defaults_of_the_time():
    saved = yaml.safe_load((STORED / "runs/animals/settings.yaml").read_text())
    assert upgraded_given(saved, None) <= {
        *project.UNFINISHED,
        "TIE_EMBEDDINGS",
        "AVERAGE_LAST",
        "FEATURE_NAMES",
        "STORE_PATH",
    }
    assert {"LR", "DECODER"} <= upgraded_given(saved, None)
    lifted = {"OBJECTIVE": "cross_entropy", "MAX_UPDATES": None}
    assert upgraded_given(lifted, ["MAX_EPOCH", "MAX_UPDATES"]) == {"MAX_EPOCH"}


@pytest.mark.parametrize(("first_row", "expected"), [("100,0.0034", (0.004, 240)), ("50,0.00096", (0.001, 64))])
def test_a_run_in_another_language_keeps_the_values_that_it_trained_with(first_row, expected):
    Path("history.csv").write_text(f"update,lr\n0,0.0001\n{first_row}\n")
    saved = {"LR": 0.001, "BATCH_SIZE": 64, "EVAL_EACH": 50, "OPTIMIZER": "adam"}
    saved["NEW_LANGUAGE"] = {"LR": 0.004, "BATCH_SIZE": 240, "MAX_UPDATES": None, "EVAL_EACH": 100}
    settings = Settings(**upgraded_settings(saved, Path()))
    assert expected == (settings.LR, settings.BATCH_SIZE)


def test_a_paper_run_of_the_release_is_found_and_goes_on_with_its_own_loss(monkeypatch):
    monkeypatch.setenv("PATH", "")
    given = write_toy_corpus() | {"PRESET": "yao_attention", "MAX_UPDATES": 4, "EVAL_EACH": 2, "BEAM_SIZE": 1}
    given |= {"TARGET_TEXT_EMBEDDING_SIZE": 4, "DECODER_HIDDEN_SIZE": 5, "ATTENTION_SIZE": 3, "MAX_CAPTION_LENGTH": 6}
    then = {"WEIGHT_DECAY": 1e-5, "CLIP_NORM": 5, "CONTEXT_GATE": False, "ATTENTION_PENALTY": 0}
    then |= _AS_BEFORE
    abivirnet.train(load_settings(**given, **then, STORE_PATH="alone"))
    with pytest.raises(KeyboardInterrupt):
        abivirnet.train(load_settings(**given, **then, STORE_PATH="runs/c-2"), callbacks=[Interrupt()])
    Path("runs/c-2/run.json").unlink()
    stored = Path("runs/c-2/settings.yaml")
    lines = stored.read_text().splitlines(keepends=True)
    stored.write_text("".join(line for line in lines if line.split(":")[0] not in _AS_BEFORE))

    assert abivirnet.train(load_settings(**given)) == Path("runs/c-2/model")
    np.testing.assert_equal(project.history("runs/c-2"), project.history("alone"))
    assert load_settings(stored).LOSS_PER == "word"
    new = load_settings(**given | {"PRESET": "yao_mean_pooling", "MAX_UPDATES": 1})
    assert abivirnet.train(new) == Path("runs/c-yao_mean_pooling/model")


def test_fine_tuning_goes_on_after_its_preset_and_the_bundled_model_change(change_preset, monkeypatch, caplog):
    given = write_toy_corpus() | {"PRESET": "finetune", "MAX_UPDATES": 4, "EVAL_EACH": 2, "MAX_CAPTION_LENGTH": 6}
    dataset = abivirnet.load_dataset(load_settings(**given))
    monkeypatch.setattr(trained_models, "BUNDLED_FOLDER", Path("bundled").absolute())
    Captioner.create(dataset, **TINY).save("bundled")
    abivirnet.train(load_settings(**given, STORE_PATH="alone"))
    with pytest.raises(KeyboardInterrupt):
        abivirnet.train(load_settings(**given), callbacks=[Interrupt()])

    change_preset("finetune", "LR: 0.5\n")
    Captioner.create(dataset, decoder_size=3).save("bundled")
    caplog.set_level("INFO")
    # As the release stored it: with no run.json, and with a hash that covers the bundled model of that time.
    shutil.copytree("runs/c-finetune", "released")
    Path("released/run.json").unlink()
    saved = Path("released/settings.yaml")
    saved.write_text(saved.read_text().replace("TOKENIZER: auto\n", ""))
    Path("released/data.sha256").write_text("0" * 64)
    assert abivirnet.train(load_settings(**given)) == Path("runs/c-finetune/model")
    abivirnet.train(load_settings(**given, STORE_PATH="released"))
    assert caplog.text.count("checkpoint at update 2") == 2
    for run in ("runs/c-finetune", "released"):
        np.testing.assert_equal(project.history(run), project.history("alone"))

    Path("c.json").write_text(Path("c.json").read_text().replace("runs", "walks"))
    with pytest.raises(AbivirnetError, match="had other data"):
        abivirnet.train(load_settings(**given, STORE_PATH="released"))


def test_a_fine_tune_that_ignored_lowercase_goes_on_with_its_words_and_its_search(change_preset):
    given = write_toy_corpus() | {"PRESET": "finetune", "MAX_UPDATES": 4, "EVAL_EACH": 2, "INIT_MODEL": "start"}
    Path("c.json").write_text(Path("c.json").read_text().replace("cat", "Cat"))
    Captioner.create(abivirnet.load_dataset(load_settings(**given)), **TINY).save("start")
    with pytest.raises(KeyboardInterrupt):
        abivirnet.train(load_settings(**given), callbacks=[Interrupt()])
    stored = Path("runs/c-finetune/settings.yaml")
    stored.write_text(stored.read_text().replace("LOWERCASE: true", "LOWERCASE: false"))  # as the release left it
    change_preset("finetune", "SAMPLING: consensus\n")
    description = Captioner.load(abivirnet.train(load_settings(**given, LOWERCASE=False))).description
    assert len(project.history("runs/c-finetune")["update"]) == 3 and not Path("runs/c-finetune-2").exists()
    assert "Cat" not in description.words and description.search.sampling == "max_likelihood"


@pytest.mark.parametrize(("file", "part"), [("model.json", "preprocessing"), ("motion/motion.json", "descriptors")])
def test_features_that_this_release_cannot_make_are_refused(file, part):
    path = Path(shutil.copytree(STORED / "runs/captions/model", "model"), file)
    path.write_text(json.dumps(json.loads(path.read_text())).replace(f'"{part}": 1', f'"{part}": 2'))
    with pytest.raises(AbivirnetError, match=f"{part} 2.*Upgrade"):
        abivirnet.caption(STORED / "videos/left/1.mp4", "model", precision="float32")
