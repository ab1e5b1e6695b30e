"""How requests share the model, told by the order of events and never by the clock."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from abivirnet.base.messages import kept_warnings, log
from abivirnet.data.features.extraction import decode_ahead
from abivirnet.server.turns import Turns


def test_a_new_job_waits_for_one_step_however_many_long_ones_there_are(monkeypatch):
    monkeypatch.setattr("abivirnet.server.turns._SLICE_SECONDS", 0)
    turns, steps = Turns(), []

    def short():
        with turns.taken():
            steps.append("short")

    def long(name):
        with turns.taken():
            turns.give_way()
            while "short" not in steps:
                steps.append(name)
                if set(steps) == set("abc") and "asked" not in steps:
                    steps.append("asked")
                    waiting = len(turns._model._threads)
                    pool.submit(short)
                    while len(turns._model._threads) == waiting:
                        time.sleep(0.001)
                turns.give_way()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(long, "abc"))
    assert steps[-2:] == ["asked", "short"]


def test_each_job_gets_only_its_own_warnings_even_from_its_decoding_threads():
    together = threading.Barrier(2)

    def job(name):
        with kept_warnings() as warnings:
            together.wait()
            list(decode_ahead([name], log.warning))
            together.wait()
        return [record.getMessage() for record in warnings]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(job, "ab")) == [["a"], ["b"]]
