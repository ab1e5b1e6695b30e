import pytest
from hypothesis import HealthCheck, settings

from abivirnet.pipeline.runtime import start_keras

start_keras()

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, suppress_health_check=HealthCheck)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    """Runs, caches and downloaded weights land in the test's own folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ABIVIRNET_WEIGHTS", str(tmp_path / "weights"))
