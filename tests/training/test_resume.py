import errno
import json
from pathlib import Path

import keras
import numpy as np
import pytest
from filelock import FileLock

import abivirnet
from abivirnet import AbivirnetError, load_settings
from abivirnet.cli import main
from abivirnet.models import Captioner
from abivirnet.training.loop import TrainingLoop
from tests.support import write_toy_corpus

SETTINGS = {"PRESET": "demo", "CAPTIONS": "c.json", "FEATURE_FILES": {"x": "f.npz"}, "BATCH_SIZE": 15, "BEAM_SIZE": 1}
SETTINGS |= {"MAX_UPDATES": 12, "EVAL_EACH": 3, "EVAL_EACH_EPOCHS": False, "MAX_CAPTION_LENGTH": 6}


@pytest.fixture(autouse=True)
def corpus(in_scratch_folder):
    write_toy_corpus()


def train(folder, **changes):
    return abivirnet.train(load_settings(STORE_PATH=folder, **SETTINGS | changes))


def interrupt(monkeypatch, folder, at, loss=None, **changes):
    """Ctrl-C, or this loss, at an update."""
    usual = TrainingLoop.on_train_batch_end

    def hook(self, batch, logs):
        if self.state.update + 1 == at and loss is None:
            raise KeyboardInterrupt
        usual(self, batch, {"loss": loss} if self.state.update + 1 == at else logs)

    with monkeypatch.context() as patch, pytest.raises((KeyboardInterrupt, AbivirnetError)) as raised:
        patch.setattr(TrainingLoop, "on_train_batch_end", hook)
        train(folder, **changes)
    return raised.value


def outcome(folder):
    rows = [line.split(",") for line in Path(folder, "history.csv").read_text().splitlines()]
    weights = Captioner.load(Path(folder, "model")).network.get_weights()
    return [row[:1] + row[2:] for row in rows], [array.tobytes() for array in weights]  # less the seconds


@pytest.mark.usefixtures("optimised_graphs")
def test_an_interrupted_run_ends_as_one_left_alone(monkeypatch, caplog):
    train("alone")
    interrupt(monkeypatch, "broken", 8)
    with pytest.raises(AbivirnetError, match=r"other settings \(LR\)"):
        train("broken", LR=0.5)
    caplog.set_level("INFO")
    train("broken")
    assert "checkpoint at update 6" in caplog.text
    assert outcome("broken") == outcome("alone")


def test_a_loss_that_is_not_finite_and_a_full_disk_keep_the_best_model(monkeypatch, capsys):
    assert "The best model, from update 3" in str(interrupt(monkeypatch, "run", 5, loss=np.nan))
    kept = {path: path.read_bytes() for path in [*Path("run/model").iterdir(), Path("run/checkpoint.npz")]}

    def fill_disk(self, path):
        Path(path).write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    monkeypatch.setattr("keras.Model.save", fill_disk)
    assert main(["train", "--config", "run/settings.yaml"]) == 1
    assert "No space left on device" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in [*Path("run/model").iterdir(), Path("run/checkpoint.npz")]} == kept

    np.savez("run/checkpoint.npz", state=json.dumps({"format_version": 99}))
    with pytest.raises(AbivirnetError, match="format 99"):
        train("run")


def test_a_run_never_replaces_its_own_backbone():
    weights = {"FEATURE_NAMES": ["x", "motion"], "VIDEOS": ".", "BACKBONE_WEIGHTS": {"motion": "run/model/motion"}}
    with pytest.raises(AbivirnetError, match="holds BACKBONE_WEIGHTS"):
        train("run", OVERWRITE=True, **weights)


def test_a_second_process_is_refused():
    Path("run").mkdir()
    with FileLock("run/.lock"), pytest.raises(AbivirnetError, match="Another process"):
        train("run")


def test_a_rate_that_a_callback_lowered_is_resumed_and_a_callback_can_stop_a_run():
    class Lower(keras.callbacks.Callback):
        def on_epoch_end(self, epoch, logs):
            self.model.optimizer.learning_rate = 0.001

        def on_train_batch_end(self, batch, logs):
            if int(self.model.optimizer.iterations) == 4:
                raise KeyboardInterrupt

    settings = load_settings(**SETTINGS, LR_SCHEDULE="constant", STORE_PATH="run")
    with pytest.raises(KeyboardInterrupt):
        abivirnet.train(settings, callbacks=[Lower()])
    never_better = keras.callbacks.EarlyStopping(min_delta=99, patience=1)
    abivirnet.train(settings, callbacks=[never_better, keras.callbacks.TensorBoard("board")])
    history = np.genfromtxt("run/history.csv", delimiter=",", names=True)
    assert (history["update"].tolist(), history["lr"].tolist()) == ([3, 6, 9], [0.004, 0.001, 0.001])
    assert list(Path("board/validation").iterdir())
