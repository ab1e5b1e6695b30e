"""From a dataset to a trained run."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from abivirnet._errors import AbivirnetError
from abivirnet._progress import log
from abivirnet.data import Dataset
from abivirnet.metrics.java import INSTALL_JAVA, has_java
from abivirnet.pipeline import runs
from abivirnet.pipeline.corpus import CorpusDataset, embed_with_siglip, read_corpus
from abivirnet.pipeline.models import check_streams, load_captioner, settings_for
from abivirnet.pipeline.runtime import choose_runtime
from abivirnet.pipeline.settings import Settings

if TYPE_CHECKING:
    from abivirnet.models import Captioner


def train_run(settings: Settings, splits: tuple[str, ...] = ("train", "val")) -> tuple[Path, CorpusDataset]:
    """Reads these splits and trains, unless this very run is already finished. Returns the run's folder."""
    runs.check_store_path(settings)
    if settings.STOP_METRIC == "METEOR" and not has_java():
        raise AbivirnetError(f"STOP_METRIC METEOR needs Java. {INSTALL_JAVA}, or choose another metric.")
    start = load_captioner(settings.INIT_MODEL, "float32") if settings.INIT_MODEL else None
    if start:
        dataset = read_corpus(settings_for(start, settings), splits, vocabulary=start.vocabulary)
        check_streams(start.description.streams, dataset.streams)
    else:
        dataset = read_corpus(settings, splits)
    with runs.claim_run(settings, dataset) as (folder, finished):
        if finished:
            log.info(f"{folder} is already trained with these settings and data. Set OVERWRITE=True to train again.")
        else:
            captioner = _untrained(settings, dataset, start)
            from abivirnet.training.fit import fit
            from abivirnet.training.plan import TrainingPlan

            fit(captioner, dataset, settings.values_for(TrainingPlan), folder)
    return folder, dataset


def _untrained(settings: Settings, dataset: Dataset, start: "Captioner | None") -> "Captioner":
    runtime = choose_runtime(settings.PRECISION, settings.JIT_COMPILE)
    import keras

    from abivirnet.models import Captioner
    from abivirnet.models.transfer import copy_weights, ground_words

    keras.utils.set_random_seed(settings.SEED)
    options, sizes = replace(settings.search_options(), n_best=1), settings.network_sizes()
    if options.sampling == "multinomial":  # random draws would make a poor default
        options = replace(options, sampling="max_likelihood")
    if start:
        noise = {name: sizes[name] for name in ("dropout", "feature_noise")}
        sizes = {name: getattr(start.description.architecture, name) for name in sizes} | noise
    captioner = Captioner.create(dataset, options, runtime.training_dtype, runtime.jit, **sizes)
    if start:
        copy_weights(start.network, captioner.network)
    new_words = dataset.vocabulary.words[len(start.vocabulary.words) if start else 0 :]
    if sizes["grounding_size"] and new_words:
        ground_words(captioner.network, embed_with_siglip(settings, new_words, "Embedding words"), fit_basis=not start)
    return captioner
