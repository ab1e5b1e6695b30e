"""From a dataset to a trained run."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from abivirnet._files import digest
from abivirnet._messages import AbivirnetError, log
from abivirnet._runtime import choose_runtime, start_keras
from abivirnet.data import Dataset, read_word_vectors
from abivirnet.inference.trained_models import load_captioner
from abivirnet.metrics.java import INSTALL_JAVA, has_java
from abivirnet.metrics.table import METRICS
from abivirnet.models.architecture import NetworkOptions
from abivirnet.runs.dataset import CorpusDataset, embed_with_siglip, read_corpus, read_corpus_for
from abivirnet.runs.folder import claim
from abivirnet.runs.record import CaptionRecord, data_digest
from abivirnet.runs.selection import check_store_path, training_folder
from abivirnet.settings import Settings
from abivirnet.training.plan import TrainingPlan

if TYPE_CHECKING:
    from abivirnet.models import Captioner
    from abivirnet.training.cluster import Cluster


def train_run(settings: Settings, splits: tuple[str, ...] = ("train", "val")) -> tuple[Path, CorpusDataset | None]:
    """Reads these splits and trains, unless this very run is already finished.

    Returns the run's folder and the dataset, which is None on any machine but the chief: those have no more to do.
    """
    cluster = _cluster(settings)
    is_chief = not cluster or cluster.is_chief
    if is_chief:
        check_store_path(settings)
        if METRICS[settings.STOP_METRIC].needs_java and not has_java():
            raise AbivirnetError(f"STOP_METRIC {settings.STOP_METRIC} needs Java. {INSTALL_JAVA}, or choose another.")
    if settings.WORD_VECTORS and not (settings.DATA_ROOT_PATH / settings.WORD_VECTORS).is_file():
        raise AbivirnetError(f"{settings.DATA_ROOT_PATH / settings.WORD_VECTORS} is no file. Check WORD_VECTORS.")
    start = load_captioner(settings.INIT_MODEL, "float32") if settings.INIT_MODEL else None
    dataset = read_corpus_for(start, settings, splits) if start else read_corpus(settings, splits)
    vectors = _word_vectors(settings, dataset, start)
    if cluster and not cluster.agrees_on(_work_digest(settings, dataset)):
        raise AbivirnetError("The machines differ in their settings, train captions or backbones. Give all the same.")

    def train_in(folder: Path) -> None:
        captioner = _untrained(settings, dataset, start, vectors)
        from abivirnet.training.fit import fit

        fit(captioner, dataset, settings.group(TrainingPlan), folder, cluster)

    if cluster and not is_chief:
        where, is_finished = cluster.tell(None)
        if not is_finished:
            train_in(Path(where))
        log.info(f"The chief has the run, in {where}.")
        return Path(where), None
    record = CaptionRecord(settings, data_digest(dataset, settings.INIT_MODEL))
    folder = training_folder(record)
    with claim(folder, record, settings.OVERWRITE) as place:
        if cluster:
            cluster.tell([str(folder), place is None])
        if place:
            train_in(place)
        else:
            log.info(f"{folder} is already trained with these settings and data. Set OVERWRITE=True to train again.")
    return folder, dataset


def _cluster(settings: Settings) -> "Cluster | None":
    if not settings.DISTRIBUTE:
        return None
    start_keras()
    from abivirnet.training.cluster import join_cluster

    return join_cluster(settings.DISTRIBUTE)


def _work_digest(settings: Settings, dataset: Dataset) -> str:
    """Leaves out paths and the features' last digits, which may differ from one machine to the next."""
    plan = settings.group(TrainingPlan, init_model=None, samples_shown=0)
    streams = [replace(stream, weights=None) for stream in dataset.streams]
    data = dataset.references("train"), dataset.vocabulary.words, dataset.num_frames, dataset.max_length
    return digest(repr((plan, settings.group(NetworkOptions), streams, data)))


def _untrained(
    settings: Settings, dataset: Dataset, start: "Captioner | None", vectors: dict[int, np.ndarray]
) -> "Captioner":
    runtime = choose_runtime(settings.PRECISION, settings.JIT_COMPILE)
    import keras

    from abivirnet.models import Captioner
    from abivirnet.models.transfer import copy_weights, ground_words, start_embeddings

    keras.utils.set_random_seed(settings.SEED)
    options = replace(settings.search_options(), n_best=1)
    sizes = vars(settings.group(NetworkOptions))
    if options.sampling == "multinomial":  # random draws would make a poor default
        options = replace(options, sampling="max_likelihood")
    if start:
        chosen = {name: sizes[name] for name in ("dropout", "feature_noise", "train_embeddings")}
        sizes = {name: getattr(start.description.architecture, name) for name in sizes} | chosen
    captioner = Captioner.create(dataset, options, runtime.training_dtype, runtime.jit, **sizes)
    if start:
        copy_weights(start.network, captioner.network)
    new_words = dataset.vocabulary.words[len(start.vocabulary.words) if start else 0 :]
    if sizes["grounding_size"] and new_words:
        ground_words(captioner.network, embed_with_siglip(settings, new_words, "Embedding words"), fit_basis=not start)
    start_embeddings(captioner.network, vectors)
    return captioner


def _word_vectors(settings: Settings, dataset: Dataset, start: "Captioner | None") -> dict[int, np.ndarray]:
    """By word id, for the words that no starting model knows."""
    words = dataset.vocabulary.words[len(start.vocabulary.words) if start else 0 :]
    if not (settings.WORD_VECTORS and words):
        return {}
    path = settings.DATA_ROOT_PATH / settings.WORD_VECTORS
    vectors = read_word_vectors(path, words)
    width = start.description.architecture.embedding_size if start else settings.TARGET_TEXT_EMBEDDING_SIZE
    if (found := len(next(iter(vectors.values())))) != width:
        fix = "Use vectors as wide as INIT_MODEL's" if start else f"Set TARGET_TEXT_EMBEDDING_SIZE={found}"
        raise AbivirnetError(f"{path} has vectors of {found} values, not {width}. {fix}.")
    log.info(f"{path} has vectors for {len(vectors):,} of {len(words):,} words.")
    return {dataset.vocabulary.id_of(word): vector for word, vector in vectors.items()}
