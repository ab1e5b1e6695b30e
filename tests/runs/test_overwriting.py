from pathlib import Path
from unittest import mock

import pytest

import abivirnet
from abivirnet import AbivirnetError, load_settings
from abivirnet.runs.folder import claim
from abivirnet.runs.motion_record import MotionRecord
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
    with claim(Path("run"), MotionRecord({"version": version}), overwrite) as place:
        if place:
            (place / "model").mkdir(exist_ok=True)
            for name in ("model/weights", "model/words", f"model/only_{version}", "history.csv"):
                (place / name).write_text(version)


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
    with claim(Path("run"), MotionRecord({"version": "new"}), overwrite=False) as place:
        assert place is None
    assert files("run") == expected
