"""Workers on loopback must give what one process gives, even when one of them dies."""

import os
import shutil
import signal
import socket
import time
from pathlib import Path

import dask
import distributed
import numpy as np
import pytest
from hypothesis import given, strategies

import abivirnet
from abivirnet.backbones.pixels import Pixels
from abivirnet.backbones.table import BACKBONES
from abivirnet.cli import main
from abivirnet.inference.workers import in_order, spread
from tests.libraries import stored_cues


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """A worker that dies is started again."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    options |= {"local_directory": tmp_path_factory.mktemp("dask"), "memory_limit": 0}
    with (
        # Or one test's death has the cluster close that worker 15 seconds later, if it is down again in the next.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as one,
    ):
        yield one


@pytest.fixture
def videos(demo_run):
    Path("videos").mkdir()
    for path in sorted((demo_run[0] / "cache/demo/videos").iterdir())[::13]:
        shutil.copy(path, "videos")
    Path("videos/clip200.broken.mp4").write_text("no video")


@pytest.fixture
def dying(monkeypatch):
    """The pixels backbone, but the first worker to reach its tenth clip is killed."""
    parent = os.getpid()

    class Dying(Pixels):
        clips = 0

        def embed(self, frames):
            self.clips += 1
            if self.clips == 10 and os.getpid() != parent and not Path("killed").exists():
                Path("killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super().embed(frames)

    monkeypatch.setitem(BACKBONES, "pixels", Dying)


def test_features_captions_and_descriptions_are_those_of_one_process(client, videos, dying, demo_run, capsys):
    def both(*command, last=""):
        outcomes = []
        for where, flags in (("here", []), ("there", ["--scheduler", client.scheduler.address])):
            Path("killed").unlink(missing_ok=True)
            status = main([*command, *flags, *last.format(where).split()])
            printed = capsys.readouterr()
            outcomes.append((status, printed.out, [line for line in printed.err.splitlines() if "error: " in line]))
        assert outcomes[0] == outcomes[1] and Path("killed").exists()
        assert outcomes[0][0] == 1 and "broken.mp4" in outcomes[0][2][0]
        return outcomes[0][1]

    both("extract", "PRESET=demo", "VIDEOS=videos", last="CACHE_PATH={}")
    features = [{path.name: np.load(path).tobytes() for path in Path(one).rglob("*.npy")} for one in ("here", "there")]
    assert features[0] == features[1] and len(features[0]) == len(list(Path("videos").iterdir())) - 1 > 30
    model = "--model", str(demo_run[0] / "runs/demo"), "--precision", "float32"
    assert len(both("caption", "videos", *model).splitlines()) == len(features[0])
    assert len(both("describe", "videos", *model, last="--library {}.library").splitlines()) >= len(features[0])
    assert stored_cues("there.library") == stored_cues("here.library") != {}


def test_work_is_loaded_once_a_worker_and_bounded(client):
    def do(model, items):
        for item in items:
            Path(f"begun-{item}").touch()
            time.sleep(0.02)
            yield os.getpid(), model

    client.wait_for_workers(2)
    results = spread(lambda: os.urandom(8), do, range(40), client.scheduler.address)
    first = next(results)
    time.sleep(0.5)
    assert len(list(Path().glob("begun-*"))) <= 4
    indices, loads = zip(first, *results, strict=True)
    assert sorted(indices) == list(range(40)) and len(set(loads)) == len(dict(loads)) == 2


def test_an_item_that_kills_every_worker_takes_no_other_with_it(client):
    def do(model, items):
        return (os.kill(os.getpid(), signal.SIGKILL) if item == 4 else item for item in items)

    client.run_on_scheduler(lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", 0))
    results = list(in_order(spread(object, do, range(8), client.scheduler.address, per_task=3)))
    assert "died on 4" in str(results.pop(4)) and results == [0, 1, 2, 3, 5, 6, 7]


def test_a_missing_scheduler_is_named():
    with dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}), socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(abivirnet.AbivirnetError, match="No Dask scheduler answers"):
            list(abivirnet.caption_all("a.mp4", scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}"))


@given(strategies.permutations(range(8)))
def test_results_are_put_back_in_order(order):
    assert list(in_order((index, index * 2) for index in order)) == list(range(0, 16, 2))
