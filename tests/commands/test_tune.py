import csv
from pathlib import Path

import pytest

from abivirnet import AbivirnetError, load_settings, tune
from abivirnet._messages import Diverged
from abivirnet.runs.training import TrainedRun

PERIS = {"PRESET": "peris_objects_blstm", "VIDEOS": "v", "CAPTIONS": "c"}


@pytest.fixture
def trained(monkeypatch):
    """The settings of each trial. Training is replaced by a history whose best BLEU is the decoder's size."""
    trials = []

    def train_run(settings):
        if len(trials) == 4 and Path("interrupt").exists():
            Path("interrupt").unlink()
            raise KeyboardInterrupt
        if settings.LR > 1:
            raise Diverged("Not finite.")
        trials.append(settings)
        settings.STORE_PATH.mkdir(exist_ok=True)
        with (settings.STORE_PATH / "history.csv").open("w", newline="") as file:
            csv.writer(file).writerows([["Bleu_4", "perplexity"], [settings.DECODER_HIDDEN_SIZE, 9], [1, 2]])
        return TrainedRun(settings.STORE_PATH, settings, None)

    monkeypatch.setattr("abivirnet.commands.tune.train_run", train_run)
    return trials


def test_peris_search_resumes_to_the_same_trials_and_picks_the_best(trained):
    Path("interrupt").touch()
    with pytest.raises(KeyboardInterrupt):
        tune(load_settings(**PERIS))
    best = tune(load_settings(**PERIS))
    tune(load_settings(**PERIS, STORE_PATH="unbroken"))
    sizes = [(s.DECODER_HIDDEN_SIZE, s.TARGET_TEXT_EMBEDDING_SIZE, s.ENCODER_HIDDEN_SIZE) for s in trained]
    assert sizes[:10] == sizes[10:] and len(set(sizes)) == 10
    assert all(1000 <= a <= 3000 and 300 <= b <= 700 and 100 <= c <= 2100 for a, b, c in sizes)
    assert best["Bleu_4"] == best["settings"]["DECODER_HIDDEN_SIZE"] == max(sizes)[0]
    assert Path(best["run"]) == trained[sizes.index(max(sizes))].STORE_PATH
    with pytest.raises(AbivirnetError, match="other LR"):
        tune(load_settings(**PERIS, LR=0.5))


def test_a_trial_that_diverges_is_passed_over(trained):
    assert tune(load_settings(**PERIS, TUNE_SPACE={"LR": [0.5, 9]}))["settings"] == {"LR": 0.5}
    assert 0 < len(trained) < 10


def test_a_wrong_space_is_refused_before_training(trained):
    with pytest.raises(AbivirnetError, match="DROPOUT_P cannot be 2"):
        tune(load_settings(**PERIS, TUNE_SPACE={"DROPOUT_P": [0, 2]}))
    assert not trained
