import gc
import json
import os
from contextlib import ExitStack
from functools import cache
from subprocess import CompletedProcess

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from abivirnet.base.runtime import start_keras
from abivirnet.library.finding import Finder
from tests.browsing import Browser, start_browser
from tests.libraries import ColourLooks
from tests.support import ROOT, run_python

gc.set_threshold(100_000)  # at Python's 700, collecting takes a tenth of the time that TensorFlow spends tracing
start_keras()

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, suppress_health_check=HealthCheck)
settings.load_profile("quick")


def optimise_graphs(is_on):
    import keras

    if keras.backend.backend() == "tensorflow":
        import tensorflow as tf

        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": not is_on})


optimise_graphs(False)  # for a tiny model, that takes a third of a test's time


@pytest.fixture
def optimised_graphs():
    """As users have them, for tests of rounding. Commands in other processes always do."""
    optimise_graphs(True)
    yield
    optimise_graphs(False)


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """One for all the test processes."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session", autouse=True)
def int8_cache(shared_folder):
    """So that each model is converted once, and not in the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ABIVIRNET_INT8_CACHE", os.environ.get("ABIVIRNET_INT8_CACHE", str(shared_folder / "int8")))
        yield


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    """Runs, caches, the default library and downloaded weights land in the test's own folder."""
    monkeypatch.setenv("ABIVIRNET_LIBRARY", str(tmp_path / ".default.library"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ABIVIRNET_WEIGHTS", str(tmp_path / "weights"))


@pytest.fixture(scope="session")
def demo_run(shared_folder):
    """The folder in which `python main.py` ran the demo, and what it printed. The test processes share one."""
    folder = shared_folder / "demo"
    folder.mkdir(exist_ok=True)
    with FileLock(folder / ".lock"):
        if not (folder / "result.json").exists():
            (folder / "result.json").write_text(json.dumps(vars(run_python(ROOT / "main.py", cwd=folder))))
    result = CompletedProcess(**json.loads((folder / "result.json").read_text()))
    assert result.returncode == 0, result.stderr
    return folder, result


@pytest.fixture(scope="session")
def browsers(tmp_path_factory):
    """Gives a driver of that kind and its folder of downloads. Each is started once."""
    with ExitStack() as stack:

        @cache
        def started(kind):
            downloads = tmp_path_factory.mktemp("downloads")
            return stack.enter_context(start_browser(kind, downloads)), downloads

        yield started


@pytest.fixture
def browser(browsers, request):
    """Chromium, unless the test is marked `in_both_browsers`. It is at 1280x900, with nothing stored."""
    driver, downloads = browsers(getattr(request, "param", "chromium"))
    yield Browser(driver, downloads)
    driver.execute_script("try { localStorage.clear() } catch {}")
    driver.get("about:blank")


@pytest.fixture
def colour_looks(monkeypatch):
    monkeypatch.setattr("abivirnet.library.finding.Looks", ColourLooks)
    monkeypatch.setattr("abivirnet.commands.find._finder", Finder)  # which would keep it for later tests
