"""`abivirnet train`: training that never meets the test split."""

from pathlib import Path

from abivirnet.inference.trained_models import load_captioner
from abivirnet.runs.evaluation import report_validation
from abivirnet.runs.folder import REPORT_FILE
from abivirnet.runs.training import train_run
from abivirnet.settings import Settings


def train(settings: Settings) -> Path:
    """Trains, unless this very run is already finished. Returns the model's folder."""
    folder, dataset = train_run(settings)
    if dataset and not (folder / REPORT_FILE).exists():
        report_validation(settings, load_captioner(folder, settings.PRECISION, settings.JIT_COMPILE), dataset, folder)
    return folder / "model"
