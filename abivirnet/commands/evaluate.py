"""`abivirnet evaluate`: a trained model's scores on one split."""

from pathlib import Path
from typing import TYPE_CHECKING

from abivirnet.base.files import as_list
from abivirnet.base.messages import AbivirnetError
from abivirnet.data.splits import split_name
from abivirnet.inference.trained_models import Models, load_captioner, model_folder
from abivirnet.runs.dataset import CorpusDataset, read_corpus_for, read_split_for
from abivirnet.runs.evaluation import evaluate_split
from abivirnet.runs.identity import (
    changed_settings,
    find_run,
    has_train_captions,
    is_run,
    results_folder,
    with_saved_values,
)
from abivirnet.settings import Settings

if TYPE_CHECKING:
    from abivirnet.models import Captioner


def evaluate(settings: Settings, model: Models | None = None, split: str = "test") -> dict[str, float]:
    """Captions a split and returns its scores. The default `model` is the one trained with these settings.

    A list of models makes an ensemble. The results are saved in the model's run if it matches the settings, or else in
    an unused STORE_PATH. Clips that the model was trained on are reported and left out.
    """
    split = split_name(split)
    model = model or find_run(settings)
    first = model_folder(as_list(model)[0])
    settings = with_saved_values(first.parent, settings)
    captioner = load_captioner(model, settings.PRECISION, settings.JIT_COMPILE)
    folder = results_folder(settings, None if captioner.is_ensemble else first)
    dataset = read_split_for(captioner, settings, split)
    has_its_captions = is_run(first.parent) and "CAPTIONS" not in changed_settings(
        first.parent, settings, paths_count=True
    )
    if has_its_captions and split != "train" and _has_other_train_split(captioner, first, settings, dataset):
        raise AbivirnetError(
            f"The train split is not the one that {first} had, so it may have been trained on these {split} clips. "
            "Train again, or restore the split."
        )
    return evaluate_split(settings, captioner, dataset, split, folder)


def _has_other_train_split(captioner: "Captioner", model: Path, settings: Settings, dataset: CorpusDataset) -> bool:
    """For a model with no record of its clips."""
    if captioner.train_clips is not None or has_train_captions(model, dataset.train_captions):
        return False
    if not dataset.train_captions:
        return True
    # Training left out any video that could not be read, which only reading them shows.
    readable = read_corpus_for(captioner, settings, ["train"])
    return not has_train_captions(model, readable.references("train"))
