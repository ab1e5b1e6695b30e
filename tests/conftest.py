import gc
import json
import os
from subprocess import CompletedProcess

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from abivirnet.base.runtime import start_keras
from tests.browsing import Browser, can_browse, start_chromium
from tests.support import ROOT, run_python

gc.set_threshold(100_000)  # at Python's 700, collecting takes a tenth of the time that TensorFlow spends tracing
start_keras()

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, suppress_health_check=HealthCheck)
settings.load_profile("quick")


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
    """Runs, caches and downloaded weights land in the test's own folder."""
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
def chromium():
    if not can_browse():
        pytest.skip("Chromium and its driver are not installed")
    with start_chromium() as session:
        yield session


@pytest.fixture
def browser(chromium, tmp_path):
    """At 1280x900, with nothing stored. It downloads into the test's `downloads` folder."""
    yield Browser(chromium, tmp_path / "downloads")
    chromium.execute_script("try { localStorage.clear() } catch {}")
    chromium.get("about:blank")
