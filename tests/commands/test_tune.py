import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

from abivirnet import AbivirnetError, load_settings, tune
from abivirnet.base.messages import Diverged
from abivirnet.runs.training import TrainedRun
from tests.support import ROOT, write_toy_corpus, write_video

PERIS = {"PRESET": "peris_objects_blstm", "VIDEOS": "v", "CAPTIONS": "c"}


@pytest.fixture
def trained(monkeypatch):
    """The settings of each trial. Training is replaced by a history whose best BLEU is the decoder's size."""
    trials = []
    for clip in "abc":
        write_video(f"v/{clip}.mp4", 2)
    Path("c").write_text("a\ta cat\nb\ta dog\nc\ta bird\n")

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
    assert all(1000 <= a <= 3000 and 300 <= b <= 700 and 50 <= c <= 1050 for a, b, c in sizes)
    assert best["Bleu_4"] == best["settings"]["DECODER_HIDDEN_SIZE"] == max(sizes)[0]
    assert Path(best["run"]) == trained[sizes.index(max(sizes))].STORE_PATH
    with pytest.raises(AbivirnetError, match="other LR"):
        tune(load_settings(**PERIS, LR=0.5))
    Path("c").write_text(Path("c").read_text().replace("cat", "lynx"))
    with pytest.raises(AbivirnetError, match="other captions"):
        tune(load_settings(**PERIS))


def test_a_search_that_9cb4654_began_goes_on(trained):
    Path("runs/tune").mkdir(parents=True)
    shutil.copy(ROOT / "tests/released/study_9cb4654.log", "runs/tune/study.log")  # the test above, to its interruption
    best = tune(load_settings(**PERIS))
    assert [settings.STORE_PATH.name for settings in trained] == [f"trial-{number}" for number in range(5, 11)]
    assert best["Bleu_4"] == best["settings"]["DECODER_HIDDEN_SIZE"]
    with pytest.raises(AbivirnetError, match="other LR"):
        tune(load_settings(**PERIS, LR=0.5))


def test_a_trial_that_diverges_is_passed_over(trained):
    assert tune(load_settings(**PERIS, TUNE_SPACE={"LR": [0.5, 9]}))["settings"] == {"LR": 0.5}
    assert 0 < len(trained) < 10


def test_a_wrong_space_is_refused_before_training(trained):
    with pytest.raises(AbivirnetError, match="DROPOUT_P cannot be 2"):
        tune(load_settings(**PERIS, TUNE_SPACE={"DROPOUT_P": [0, 2]}))
    assert not trained


def test_a_real_search_keeps_the_trial_that_learned():
    given = write_toy_corpus() | {"PRESET": "demo", "MAX_UPDATES": 8, "TUNE_TRIALS": 2, "SEED": 1}
    best = tune(load_settings(**given, TUNE_SPACE={"LR": {"low": 1e-6, "high": 1e-2, "log": True}}))
    rates = [load_settings(f"runs/tune/trial-{number}/settings.yaml").LR for number in (1, 2)]
    assert best["settings"] == {"LR": max(rates)} and min(rates) < max(rates)
    assert best["run"] == f"runs/tune/trial-{np.argmax(rates) + 1}"
    assert best["perplexity"] == np.genfromtxt(f"{best['run']}/history.csv", delimiter=",", names=True)["perplexity"]
