"""`abivirnet train`: training that never meets the test split."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from abivirnet.inference.trained_models import load_captioner, note_latest
from abivirnet.runs.evaluation import report_validation
from abivirnet.runs.folder import REPORT_FILE
from abivirnet.runs.training import train_run
from abivirnet.settings import Settings

if TYPE_CHECKING:
    import keras


def train(settings: Settings, callbacks: Sequence["keras.callbacks.Callback"] = ()) -> Path:
    """Trains or resumes a run, unless it has already finished. Returns the model's folder.

    For Keras `callbacks`, the model is the captioner's network, and an epoch is the time between two validations. Its
    logs hold `loss`, `val_loss`, and each score as in `val_CIDEr`.
    """
    folder, settings, dataset = train_run(settings, callbacks=callbacks)
    if dataset:
        note_latest(folder)
    if dataset and not (folder / REPORT_FILE).exists():
        report_validation(settings, load_captioner(folder, settings.PRECISION, settings.JIT_COMPILE), dataset, folder)
    return folder / "model"
