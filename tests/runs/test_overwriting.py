import errno
from pathlib import Path
from unittest import mock

import pytest

import abivirnet
from abivirnet import AbivirnetError, load_settings
from abivirnet.base.outputs import adopt
from abivirnet.commands.run import sample
from abivirnet.inference.trained_models import model_folder, report_newer_run
from abivirnet.models.description import read_description
from abivirnet.runs.folder import claim
from abivirnet.runs.motion_record import MotionRecord
from abivirnet.training.history import read_history
from abivirnet.training.plan import MotionPlan
from tests.support import write_toy_corpus


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_the_old_model_stays_until_the_new_one_is_trained():
    given = write_toy_corpus() | {"PRESET": "demo", "MAX_UPDATES": 2, "STORE_PATH": "run"}
    abivirnet.train(load_settings(**given))
    before = files("run")
    with pytest.raises(AbivirnetError, match="not finite"):
        abivirnet.train(load_settings(**given, OVERWRITE=True, OPTIMIZER="sgd", LR=1e38, CLIP_NORM=0))
    assert before.items() <= files("run").items()


def train(version, overwrite=True):
    with claim(Path("run"), MotionRecord(MotionPlan(), version, 2), overwrite) as place:
        if place:
            (place / "model").mkdir(exist_ok=True)
            for name in ("model/weights", "model/words", f"model/only_{version}", "history.csv"):
                (place / name).write_text(version)
            adopt(place / "history.csv")


@pytest.mark.parametrize("moves", range(6))
def test_a_kill_while_the_new_model_moves_in_loses_nothing(moves):
    train("new")
    expected = files("run") | {"notes.txt": b"mine"}
    train("old")
    Path("run/notes.txt").write_text("mine")
    usual, calls = Path.replace, iter(range(99))

    def replace(source, target):
        if ".moving" in source.parts and next(calls) == moves:
            raise KeyboardInterrupt
        return usual(source, target)

    with mock.patch.object(Path, "replace", replace), pytest.raises(KeyboardInterrupt):
        train("new")
    with claim(Path("run"), MotionRecord(MotionPlan(), "new", 2), overwrite=False) as place:
        assert place is None
    assert files("run") == expected


@pytest.fixture
def tiny(monkeypatch):
    monkeypatch.setenv("PATH", "")  # Java is slow to start
    return write_toy_corpus() | {"PRESET": "demo", "MAX_UPDATES": 2, "EVAL_EACH": 1, "EVAL_EACH_EPOCHS": False}


@pytest.mark.parametrize("name", ["test_captions.txt", "history.csv", "report.html", "run.json", "tensorboard"])
def test_a_run_does_not_start_over_the_users_files(tiny, name):
    Path("mine").mkdir()
    Path("mine", name).write_text("mine")
    with pytest.raises(AbivirnetError, match=name):
        abivirnet.run(load_settings(**tiny, STORE_PATH="mine"))
    assert Path("mine", name).read_text() == "mine" and not Path("mine/settings.yaml").exists()


def test_edited_results_are_replaced_only_when_asked(tiny):
    settings = load_settings(**tiny, STORE_PATH="run")
    sampling = settings.model_copy(update={"MODE": "sampling"})
    abivirnet.run(settings)
    sample(sampling)
    for name, command, given in (
        ("test_captions.txt", abivirnet.evaluate, settings),
        ("samples.txt", sample, sampling),
    ):
        ours = Path("run", name).read_text()
        Path("run", name).write_text("corrected")
        with pytest.raises(AbivirnetError, match=f"{name} has been edited"):
            command(given)
        assert Path("run", name).read_text() == "corrected"
        command(given.model_copy(update={"OVERWRITE": True}))
        assert Path("run", name).read_text() == ours


def test_a_history_that_a_spreadsheet_holds_open_does_not_end_training(tiny):
    usual = Path.replace

    def replace(source, target):
        if target.name == "history.csv" and target.exists():
            raise PermissionError(errno.EACCES, "The file is in use", str(target))
        return usual(source, target)

    with mock.patch.object(Path, "replace", replace):
        run = abivirnet.train(load_settings(**tiny)).parent
    assert [row["update"] for row in read_history(run)] == [1, 2]


def test_latest_is_the_model_of_the_last_training(tiny, caplog):
    with pytest.raises(AbivirnetError, match="none is the latest"):
        model_folder("latest")
    first = abivirnet.train(load_settings(**tiny))
    captions = Path("c.json").read_text()
    Path("c.json").write_text(captions.replace("cat", "lynx"))
    second = abivirnet.train(load_settings(**tiny))
    assert model_folder("latest") == second != first and "lynx" in read_description(second).words
    report_newer_run(first)
    assert f"trained again, as {second.parent}" in caplog.text
    Path("c.json").write_text(captions)
    assert abivirnet.train(load_settings(**tiny)) == first == model_folder("latest")


def test_no_preset_starts_from_the_bias_that_stalls():
    assert all(load_settings(PRESET=name, VIDEOS="v").FREQUENCY_BIAS for name in ("demo", "recommended", "general"))
