"""`abivirnet evaluate`: a trained model's scores on one split."""

from pathlib import Path

from abivirnet._files import as_list
from abivirnet.data.splits import split_name
from abivirnet.inference.trained_models import Models, load_captioner
from abivirnet.runs.dataset import read_split_for
from abivirnet.runs.evaluation import evaluate_split
from abivirnet.runs.selection import find_run, results_folder
from abivirnet.settings import Settings


def evaluate(settings: Settings, model: Models | None = None, split: str = "test") -> dict[str, float]:
    """Captions a split and returns its scores. `model` defaults to that of the settings' run; several make an ensemble.

    The captions and scores are saved in the model's run if that is the settings' run, or in an unused STORE_PATH.
    """
    split = split_name(split)
    model = model or find_run(settings)
    captioner = load_captioner(model, settings.PRECISION, settings.JIT_COMPILE)
    folder = results_folder(settings, None if captioner.is_ensemble else Path(as_list(model)[0]))
    return evaluate_split(settings, captioner, read_split_for(captioner, settings, split), split, folder)
