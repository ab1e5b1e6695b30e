import gc
import json
import os
import shutil
from subprocess import CompletedProcess

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings
from selenium import webdriver

from abivirnet._runtime import start_keras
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
def browser():
    chromium, driver = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("Chromium and its driver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync disable-dev-shm-usage" + " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    for flag in flags.split():
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        session.set_window_size(1280, 900)
        yield session
