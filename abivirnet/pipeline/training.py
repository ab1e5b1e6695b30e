"""From a dataset to a trained run."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from abivirnet._errors import AbivirnetError
from abivirnet._progress import log
from abivirnet.data import Dataset, read_word_vectors
from abivirnet.metrics.java import INSTALL_JAVA, has_java
from abivirnet.pipeline import runs
from abivirnet.pipeline.corpus import CorpusDataset, embed_with_siglip, read_corpus
from abivirnet.pipeline.models import check_streams, load_captioner, settings_for
from abivirnet.pipeline.runtime import choose_runtime, start_keras
from abivirnet.pipeline.settings import Settings
from abivirnet.training.plan import TrainingPlan

if TYPE_CHECKING:
    from abivirnet.models import Captioner
    from abivirnet.training.team import Team


def train_run(settings: Settings, splits: tuple[str, ...] = ("train", "val")) -> tuple[Path, CorpusDataset | None]:
    """Reads these splits and trains, unless this very run is already finished.

    Returns the run's folder and the dataset, which is None on any machine but the chief: those have no more to do.
    """
    team = _team(settings)
    if not team or team.is_chief:
        runs.check_store_path(settings)
        if settings.STOP_METRIC == "METEOR" and not has_java():
            raise AbivirnetError(f"STOP_METRIC METEOR needs Java. {INSTALL_JAVA}, or choose another metric.")
    if settings.WORD_VECTORS and not (settings.DATA_ROOT_PATH / settings.WORD_VECTORS).is_file():
        raise AbivirnetError(f"{settings.DATA_ROOT_PATH / settings.WORD_VECTORS} is no file. Check WORD_VECTORS.")
    start = load_captioner(settings.INIT_MODEL, "float32") if settings.INIT_MODEL else None
    if start:
        dataset = read_corpus(settings_for(start, settings), splits, vocabulary=start.vocabulary)
        check_streams(start.description.streams, dataset.streams)
    else:
        dataset = read_corpus(settings, splits)
    vectors = _word_vectors(settings, dataset, start)  # before any model is replaced
    if team and not team.agrees_on(_work_digest(settings, dataset)):
        raise AbivirnetError("The machines differ in their settings, train captions or backbones. Give all the same.")
    if team and not team.is_chief:
        where, finished = team.tell(None)
        if not finished:
            _fit(settings, dataset, _untrained(settings, dataset, start, vectors), Path(where), team)
        log.info(f"The chief has the run, in {where}.")
        return Path(where), None
    with runs.claim_run(settings, dataset) as (folder, finished):
        if team:
            team.tell([str(folder), finished])
        if finished:
            log.info(f"{folder} is already trained with these settings and data. Set OVERWRITE=True to train again.")
        else:
            _fit(settings, dataset, _untrained(settings, dataset, start, vectors), folder, team)
    return folder, dataset


def _team(settings: Settings) -> "Team | None":
    if not settings.DISTRIBUTE:
        return None
    start_keras()
    from abivirnet.training.team import join_team

    return join_team(settings.DISTRIBUTE)


def _work_digest(settings: Settings, dataset: Dataset) -> str:
    """Leaves out paths and the features' last digits, which may differ from one machine to the next."""
    plan = replace(settings.values_for(TrainingPlan), init_model=None, samples_shown=0)
    streams = [replace(stream, weights=None) for stream in dataset.streams]
    data = dataset.references("train"), dataset.vocabulary.words, dataset.num_frames, dataset.max_length
    return hashlib.sha256(repr((plan, settings.network_sizes(), streams, data)).encode()).hexdigest()


def _fit(settings: Settings, dataset: Dataset, captioner: "Captioner", folder: Path, team: "Team | None") -> None:
    from abivirnet.training.fit import fit

    fit(captioner, dataset, settings.values_for(TrainingPlan), folder, team)


def _untrained(
    settings: Settings, dataset: Dataset, start: "Captioner | None", vectors: dict[int, np.ndarray]
) -> "Captioner":
    runtime = choose_runtime(settings.PRECISION, settings.JIT_COMPILE)
    import keras

    from abivirnet.models import Captioner
    from abivirnet.models.transfer import copy_weights, ground_words, start_embeddings

    keras.utils.set_random_seed(settings.SEED)
    options, sizes = replace(settings.search_options(), n_best=1), settings.network_sizes()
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
