"""`abivirnet evaluate`: a trained model's scores on one split."""

from pathlib import Path
from typing import TYPE_CHECKING

from abivirnet._files import as_list
from abivirnet._messages import log, some_of
from abivirnet.data.splits import split_name
from abivirnet.inference.trained_models import Models, load_captioner, model_folder
from abivirnet.models.seen_clips import seen_clips
from abivirnet.runs.dataset import CorpusDataset, read_split_for
from abivirnet.runs.evaluation import evaluate_split
from abivirnet.runs.folder import has_model
from abivirnet.runs.record import with_saved_values
from abivirnet.runs.released import was_trained_on
from abivirnet.runs.selection import find_run, results_folder
from abivirnet.settings import Settings

if TYPE_CHECKING:
    from abivirnet.models import Captioner


def evaluate(settings: Settings, model: Models | None = None, split: str = "test") -> dict[str, float]:
    """Captions a split and returns its scores. `model` defaults to that of the settings' run; several make an ensemble.

    The captions and scores are saved in the model's run if that is the settings' run, or in an unused STORE_PATH.
    If the model was trained on some of the clips, a warning says so, and nothing is saved.
    """
    split = split_name(split)
    model = model or find_run(settings)
    first = model_folder(as_list(model)[0])
    settings = with_saved_values(first.parent, settings)
    captioner = load_captioner(model, settings.PRECISION, settings.JIT_COMPILE)
    folder = results_folder(settings, None if captioner.is_ensemble else first)
    dataset = read_split_for(captioner, settings, split)
    is_own_run = bool(folder and has_model(folder))
    if split != "train" and (leak := _leak(captioner, dataset, split, first if is_own_run else None)):
        log.warning(f"{leak}, which flatters the scores. They are not saved. Train again, or restore the split.")
        folder = None
    return evaluate_split(settings, captioner, dataset, split, folder)


def _leak(captioner: "Captioner", dataset: CorpusDataset, split: str, own_model: Path | None) -> str | None:
    if captioner.train_clips is not None:
        if seen := seen_clips(captioner.train_clips, dataset, split):
            return f"The model was trained on {len(seen):,} of these {split} clips ({some_of(seen)})"
    elif own_model and not was_trained_on(own_model, dataset.train_captions):
        return f"The train split is not the one that {own_model} had, so it may have been trained on {split} clips"
    return None
