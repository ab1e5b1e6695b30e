"""The steps of the main job, each from settings to its result."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from abivirnet._errors import AbivirnetError
from abivirnet._files import PathLike, write_json, write_text
from abivirnet._progress import log
from abivirnet.data import Dataset
from abivirnet.data.demo import demo_accuracy
from abivirnet.data.feature_store import Stream
from abivirnet.data.splits import SPLITS, split_name
from abivirnet.metrics import Scorer
from abivirnet.metrics.java import INSTALL_JAVA, has_java
from abivirnet.pipeline import runs
from abivirnet.pipeline.captioning import VideoCaptioner, load_captioner
from abivirnet.pipeline.corpus import Sources, read_corpus
from abivirnet.pipeline.runtime import choose_runtime
from abivirnet.pipeline.settings import Settings
from abivirnet.report.text import caption_lines

if TYPE_CHECKING:
    from abivirnet.models import Captioner


def run(settings: Settings) -> dict[str, float]:
    """The main job: extracts, trains, and returns the test scores, which it also saves."""
    _check_before_training(settings)
    dataset = read_corpus(settings, SPLITS)
    folder = _train(settings, dataset)
    captioner = load_captioner(folder, settings.PRECISION, settings.JIT_COMPILE)
    return _evaluate(settings, captioner, dataset, "test", folder)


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
    _check_before_training(settings)
    return _train(settings, read_corpus(settings, ["train", "val"])) / "model"


def evaluate(settings: Settings, model: PathLike | None = None, split: str = "test") -> dict[str, float]:
    """Captions a split and returns its scores. `model` defaults to that of the settings' run.

    The captions and scores are saved in the model's run if that is the settings' run, or in an unused STORE_PATH.
    """
    split, model = split_name(split), model or runs.find_run(settings)
    captioner = load_captioner(model, settings.PRECISION, settings.JIT_COMPILE)
    folder = runs.results_folder(settings, Path(model))
    return _evaluate(settings, captioner, _dataset_for(captioner, settings, split), split, folder)


def sample(settings: Settings) -> Iterator[tuple[str, str]]:
    """`MODE = "sampling"`: yields N_BEST captions of each test clip or, without CAPTIONS, of each video."""
    folder, options = runs.find_run(settings), settings.search_options()
    if settings.VIDEOS and not settings.CAPTIONS:
        root = settings.DATA_ROOT_PATH
        weights = {name: root / path for name, path in settings.BACKBONE_WEIGHTS.items()}
        describer = VideoCaptioner(folder, weights, settings.PRECISION, **vars(options))
        captions = list(describer.caption_all([root / settings.VIDEOS]))
    else:
        captioner = load_captioner(folder, settings.PRECISION, settings.JIT_COMPILE)
        dataset = _dataset_for(captioner, settings, "test")
        found = dataset.search(captioner, "test", options)
        captions = [(clip, dataset.decode(one.words)) for clip, hypotheses in found.items() for one in hypotheses]
    _write_captions(folder / "samples.txt", captions)
    return iter(captions)


def _check_before_training(settings: Settings) -> None:
    runs.check_store_path(settings)
    if settings.STOP_METRIC == "METEOR" and not has_java():
        raise AbivirnetError(f"STOP_METRIC METEOR needs Java. {INSTALL_JAVA}, or choose another metric.")


def _train(settings: Settings, dataset: Dataset) -> Path:
    folder, finished = runs.claim_run(settings, dataset)
    if finished:
        log.info(f"{folder} is already trained with these settings and data. Set OVERWRITE=True to train again.")
        return folder
    runtime = choose_runtime(settings.PRECISION, settings.JIT_COMPILE)
    import keras

    from abivirnet.models import Captioner
    from abivirnet.training.fit import TrainingPlan, fit

    keras.utils.set_random_seed(settings.SEED)
    # Random draws would make a poor default, and a noisy way to choose the best model.
    options, sizes = replace(settings.search_options(), n_best=1), settings.network_sizes()
    if options.sampling == "multinomial":
        options = replace(options, sampling="max_likelihood")
    captioner = Captioner.create(dataset, options, runtime.training_dtype, runtime.jit, **sizes)
    fit(captioner, dataset, settings.values_for(TrainingPlan), folder)
    runs.mark_finished(folder, dataset)
    return folder


def _dataset_for(captioner: "Captioner", settings: Settings, split: str) -> Dataset:
    """One split, with the frames, features and words that the model was trained on."""
    description = captioner.description
    _check_streams(description.streams, [Stream(name, 0) for name in settings.FEATURE_NAMES])
    settings = settings.model_copy(update={"NUM_FRAMES": description.num_frames})
    dataset = read_corpus(settings, [split], vocabulary=captioner.vocabulary)
    _check_streams(description.streams, dataset.streams)
    return dataset


def _check_streams(trained: Sequence[Stream], given: Sequence[Stream]) -> None:
    names = [stream.name for stream in trained]
    if names != [stream.name for stream in given]:
        raise AbivirnetError(f"The model was trained on other features. Set FEATURE_NAMES = {names}.")
    for ours, theirs in zip(trained, given, strict=True):
        if theirs.width not in (0, ours.width):
            raise AbivirnetError(
                f"The model takes {ours.name} features {ours.width} wide, and these are {theirs.width}."
            )
        ours.check_weights(theirs.fingerprint)


def _evaluate(
    settings: Settings, captioner: "Captioner", dataset: Dataset, split: str, folder: Path | None
) -> dict[str, float]:
    from abivirnet.training.objective import Perplexity

    captions, references = dataset.caption(captioner, split, settings.search_options()), dataset.references(split)
    log.info(f"Scoring {len(captions):,} {split} clips.")
    scores = Scorer(references)(captions) | {"perplexity": Perplexity(captioner)(dataset, split)}
    if settings.is_demo:
        scores["right_object_and_motion"] = demo_accuracy(captions, references)
    if folder:
        _write_captions(folder / f"{split}_captions.txt", captions.items())
        write_json(folder / f"{split}_scores.json", scores)
        log.info(f"Saved {split}_captions.txt and {split}_scores.json in {folder}.")
    return scores


def _write_captions(path: Path, captions: Iterable[tuple[str, str]]) -> None:
    write_text(path, "".join(f"{line}\n" for line in caption_lines(captions)))
