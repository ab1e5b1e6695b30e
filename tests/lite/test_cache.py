"""The cache of converted graphs, with files that stand in for them."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from abivirnet import AbivirnetError
from abivirnet.lite import cache
from abivirnet.lite.cache import cached
from abivirnet.lite.child import CannotConvert, convert_in_child
from tests.support import run_python


@pytest.fixture
def make(monkeypatch):
    monkeypatch.setenv("ABIVIRNET_INT8_CACHE", "int8")

    def make(folder):
        make.calls += 1
        for name in "ab":
            (folder / f"{name}.tflite").write_text("whole")
            time.sleep(0.05)
        return {"answer": 42}

    make.calls = 0
    return make


def test_several_at_once_convert_once_and_other_weights_again(make):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: cached("net", 1, make), range(4)))
    assert make.calls == 1 and found == [(found[0].folder, {"answer": 42})] * 4
    assert cached("net", 2, make).folder != found[0].folder and make.calls == 2


@pytest.mark.parametrize(
    ("name", "content"), [("a.tflite", "whale"), ("a.tflite", None), ("graphs.json", "{"), ("graphs.json", "[]")]
)
def test_a_damaged_one_is_made_again(make, name, content):
    path = cached("net", 1, make).folder / name
    path.unlink() if content is None else path.write_text(content)
    assert (cached("net", 1, make).folder / "a.tflite").read_text() == "whole" and make.calls == 2


def test_a_kill_leaves_nothing_that_is_used_or_kept(make):
    killed = "(folder / 'c.tflite').write_text('ha') and os.kill(os.getpid(), 9)"
    code = f"import os; from abivirnet.lite.cache import cached; cached('net', 1, lambda folder: {killed})"
    assert run_python("-c", code).returncode == -signal.SIGKILL and list(Path("int8").rglob("c.tflite"))
    cached("another", 1, make)
    assert sorted(path.name for path in Path("int8").rglob("*.tflite")) == ["a.tflite", "b.tflite"]


def test_the_least_recently_used_go_beyond_the_limit(make, monkeypatch):
    folders = {days: cached("net", days, make).folder for days in (1, 2, 3, 31, 40)}
    for days, folder in folders.items():
        os.utime(folder / "graphs.json", (0, time.time() - days * 86400))
    (mine := Path("int8/v1/my-notes")).mkdir()

    def left():
        cached("net", 40, make)
        return [days for days, folder in folders.items() if folder.exists()]

    assert left() == [1, 2, 3, 31, 40]
    monkeypatch.setattr(cache, "_MOST_BYTES", 3 * sum(path.stat().st_size for path in folders[1].iterdir()))
    assert left() == [1, 2, 40] and mine.exists() and make.calls == 5


def test_a_cache_that_cannot_be_written_names_the_fix(make):
    Path("int8").write_text("a file is in the way")
    with pytest.raises(CannotConvert, match="ABIVIRNET_INT8_CACHE"):
        cached("net", 1, make)


def test_the_users_fault_in_the_child_is_raised_as_it_is():
    with pytest.raises(AbivirnetError, match="gone is not a model") as raised:
        convert_in_child("abivirnet.models.description:read_description", Path("gone"))
    assert not isinstance(raised.value, CannotConvert)


def test_what_the_child_prints_is_not_its_answer(monkeypatch):
    Path("noisy.py").write_text(
        "import atexit\natexit.register(print, 'bye')\nmake = lambda folder: print('hi') or [1]"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    assert convert_in_child("noisy:make", Path()) == [1]
