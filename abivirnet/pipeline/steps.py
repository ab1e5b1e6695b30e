"""The steps of the main job, each from settings to its result."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from abivirnet._files import as_list
from abivirnet.data import Dataset
from abivirnet.data.splits import SPLITS, split_name
from abivirnet.pipeline import runs
from abivirnet.pipeline.collection import caption_all
from abivirnet.pipeline.corpus import CorpusDataset, read_corpus
from abivirnet.pipeline.evaluation import evaluate_split, report_validation, write_captions
from abivirnet.pipeline.models import Models, check_streams, load_captioner, settings_for
from abivirnet.pipeline.settings import Settings
from abivirnet.pipeline.sources import Sources
from abivirnet.pipeline.training import train_run

if TYPE_CHECKING:
    from abivirnet.models import Captioner


def run(settings: Settings) -> dict[str, float]:
    """The main job: extracts, trains, and returns the test scores, which it also saves."""
    folder, dataset = train_run(settings, SPLITS)
    if dataset is None:
        return {}
    captioner = load_captioner(folder, settings.PRECISION, settings.JIT_COMPILE)
    return evaluate_split(settings, captioner, dataset, "test", folder)


def extract(settings: Settings) -> int:
    """Caches the features of the clips, and returns their number. Without CAPTIONS, that is every video."""
    if settings.CAPTIONS or settings.is_demo:
        return len(load_dataset(settings).captions)
    sources = Sources(settings)
    return len(sources.features(sources.clips())[0])


def load_dataset(settings: Settings) -> Dataset:
    """The settings' clips as a `Dataset`. It extracts what is not cached."""
    return read_corpus(settings, ["train"], optional=["val", "test"])


def train(settings: Settings) -> Path:
    """Trains, unless this very run is already finished. Returns the model's folder."""
    folder, dataset = train_run(settings)
    if dataset and not (folder / runs.REPORT_FILE).exists():
        report_validation(settings, load_captioner(folder, settings.PRECISION, settings.JIT_COMPILE), dataset, folder)
    return folder / "model"


def evaluate(settings: Settings, model: Models | None = None, split: str = "test") -> dict[str, float]:
    """Captions a split and returns its scores. `model` defaults to that of the settings' run; several make an ensemble.

    The captions and scores are saved in the model's run if that is the settings' run, or in an unused STORE_PATH.
    """
    split, model = split_name(split), model or runs.find_run(settings)
    captioner = load_captioner(model, settings.PRECISION, settings.JIT_COMPILE)
    folder = runs.results_folder(settings, None if captioner.is_ensemble else Path(as_list(model)[0]))
    return evaluate_split(settings, captioner, _dataset_for(captioner, settings, split), split, folder)


def sample(settings: Settings) -> Iterator[tuple[str, str]]:
    """`MODE = "sampling"`: yields N_BEST captions of each test clip or, without CAPTIONS, of each video."""
    folder, options = runs.find_run(settings), settings.search_options()
    if settings.VIDEOS and not settings.CAPTIONS:
        not_carried = [name for name in settings.FEATURE_NAMES if not (folder / "model" / name).is_dir()]
        weights = {name: path for name in not_carried if (path := settings.weights_of(name))}
        model: dict[str, Any] = vars(options) | {"weights": weights, "precision": settings.PRECISION}
        captions = list(caption_all(settings.DATA_ROOT_PATH / settings.VIDEOS, folder, settings.SCHEDULER, **model))
    else:
        captioner = load_captioner(folder, settings.PRECISION, settings.JIT_COMPILE)
        dataset = _dataset_for(captioner, settings, "test")
        found = dataset.search(captioner, "test", options)
        captions = [(clip, dataset.decode(one.words)) for clip, hypotheses in found.items() for one in hypotheses]
    write_captions(folder / "samples.txt", captions)
    return iter(captions)


def _dataset_for(captioner: "Captioner", settings: Settings, split: str) -> CorpusDataset:
    """One split's real clips, with the frames, features and words that the model was trained on."""
    settings = settings_for(captioner, settings).model_copy(update={"TEXT_ONLY_CLIPS": False, "INIT_MODEL": None})
    dataset = read_corpus(settings, [split], vocabulary=captioner.vocabulary)
    check_streams(captioner.description.streams, dataset.streams)
    return dataset
