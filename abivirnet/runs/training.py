"""From a dataset to a trained run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from abivirnet.base.files import digest
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.base.runtime import start_keras
from abivirnet.inference.trained_models import model_folder
from abivirnet.metrics.java import INSTALL_JAVA, has_java
from abivirnet.metrics.table import METRICS
from abivirnet.models.description import read_description, write_description
from abivirnet.models.searcher import check_model
from abivirnet.runs.calibration import calibrate
from abivirnet.runs.dataset import CorpusDataset, read_corpus, read_corpus_for
from abivirnet.runs.folder import REPLACEMENT, claim, has_model
from abivirnet.runs.general_skill import report_general_skill
from abivirnet.runs.identity import (
    SETTINGS_FILE,
    CaptionRecord,
    changed_settings,
    folder_taken_error,
    is_run,
    note_paths,
    reusable_runs,
    run_settings,
    starts_from_bundled,
    training_folder,
    with_saved_values,
)
from abivirnet.runs.start import load_start, sizes_to_resume, starting_captioner, word_vectors
from abivirnet.settings import Settings
from abivirnet.settings.config_files import resolved_settings
from abivirnet.settings.declarations import CorpusOptions
from abivirnet.training.history import CHECKPOINT_FILE
from abivirnet.training.plan import TrainingPlan

if TYPE_CHECKING:
    from abivirnet.models import Captioner
    from abivirnet.training.cluster import Cluster


class TrainedRun(NamedTuple):
    folder: Path
    settings: Settings  # as it was trained with them
    dataset: CorpusDataset | None  # None on any machine but the chief: those have no more to do


class _Job(NamedTuple):
    settings: Settings
    start: "Captioner | None"
    dataset: CorpusDataset
    word_vectors: dict[int, np.ndarray]
    record: CaptionRecord


def train_run(
    settings: Settings, splits: Sequence[str] = ("train", "val"), callbacks: Sequence[Any] = ()
) -> TrainedRun:
    """Reads these splits and trains, unless this very run is already finished."""
    cluster = _cluster(settings)
    if settings.WORD_VECTORS and not (settings.DATA_ROOT_PATH / settings.WORD_VECTORS).is_file():
        raise AbivirnetError(f"{settings.DATA_ROOT_PATH / settings.WORD_VECTORS} is no file. Check WORD_VECTORS.")
    read = _job_reader(splits)
    if cluster and not cluster.is_chief:
        return _follow_chief(cluster, settings, read)
    _check_store_path(settings)
    if METRICS[settings.STOP_METRIC].needs_java and not has_java():
        raise AbivirnetError(f"STOP_METRIC {settings.STOP_METRIC} needs Java. {INSTALL_JAVA}, or choose another.")
    folder, job = _begun_run(settings, read)
    kept = _changes(settings, job.settings) if job else {}
    if kept:
        log.info(f"The preset or a default has changed since {folder} began, so it keeps its own {', '.join(kept)}.")
    if cluster:
        cluster.tell(kept)
    job = job or read(settings, settings.INIT_MODEL)
    _check_agreement(cluster, job)
    folder = folder or training_folder(job.record)
    with claim(folder, job.record, settings.OVERWRITE) as place:
        if place is None or (place / CHECKPOINT_FILE).exists():
            check_model((place or folder) / "model", "Restore it from a copy, or delete the run to train again.")
            note_paths(place or folder, settings)
        resumed = sizes_to_resume(place) if place else {}
        if cluster:
            cluster.tell([str(folder), place is None, resumed])
        if place:
            _fit(job, place, resumed, cluster, callbacks)
            if not has_model(place):
                raise AbivirnetError("A callback stopped training before the first update, so there is no model.")
        elif callbacks:
            log.warning(
                f"{folder} is already trained, so the callbacks are not run. Set OVERWRITE=True to train again."
            )
        else:
            log.info(f"{folder} is already trained with these settings and data. Set OVERWRITE=True to train again.")
    return TrainedRun(folder, job.settings, job.dataset)


def _check_store_path(settings: Settings) -> None:
    """Refuses a STORE_PATH that is taken, as far as that can be told before any features are extracted."""
    if (folder := settings.STORE_PATH) is None:
        return
    if folder.is_file():
        raise AbivirnetError(f"STORE_PATH {folder} is a file. Name a folder.")
    if (folder / SETTINGS_FILE).exists() and not is_run(folder):
        raise AbivirnetError(f"A run would replace your {folder / SETTINGS_FILE}. Choose another STORE_PATH.")
    if settings.INIT_MODEL and model_folder(settings.INIT_MODEL).resolve() == (folder / "model").resolve():
        raise AbivirnetError(f"STORE_PATH {folder} holds INIT_MODEL, which would be lost. Choose another.")
    for weights in filter(None, map(settings.weights_of, settings.FEATURE_NAMES)):
        if weights.resolve().is_relative_to((folder / "model").resolve()) or weights.resolve() == folder.resolve():
            raise AbivirnetError(f"STORE_PATH {folder} holds BACKBONE_WEIGHTS, which would be lost. Choose another.")
    may_not_replace = has_model(folder) and not settings.OVERWRITE
    if may_not_replace and (changed := changed_settings(folder, settings)):
        raise folder_taken_error(folder, changed)


def _job_reader(splits: Sequence[str]) -> Callable[[Settings, Path | None], _Job]:
    """Reads the data for some settings and a starting model, and not again if asked for the same."""
    jobs: dict[str, _Job] = {}

    def read(settings: Settings, model: Path | None) -> _Job:
        if (key := repr((settings, model))) not in jobs:
            start = load_start(settings, model) if model else None
            corpus = settings.group(CorpusOptions)
            dataset = read_corpus_for(start, corpus, splits, learns=True) if start else read_corpus(corpus, splits)
            vectors = word_vectors(settings, dataset, start)
            jobs[key] = _Job(settings, start, dataset, vectors, CaptionRecord(settings, dataset))
        return jobs[key]

    return read


def _begun_run(settings: Settings, read: Callable[[Settings, Path | None], _Job]) -> tuple[Path | None, _Job | None]:
    """This very run, if it has begun, as it began: an upgrade may have changed its preset or the bundled model."""
    for folder in reusable_runs(settings):
        saved = with_saved_values(folder, settings)
        # Features of another precision would count as other data, and words in another case would be new.
        as_begun = {"PRECISION": run_settings(folder)["PRECISION"]}
        if saved.INIT_MODEL and not saved.LOWERCASE:
            as_begun["LOWERCASE"] = read_description(folder / "model").lowercase
        as_read = saved.model_copy(update=as_begun)
        # Its own model has the bundled one's sizes and words as they were, and the checkpoint has the weights.
        job = read(as_read, folder if starts_from_bundled(saved) else saved.INIT_MODEL)
        job = job._replace(settings=saved, record=CaptionRecord(saved, job.dataset))
        if not job.record.differences(folder):
            return folder.parent if folder.name == REPLACEMENT else folder, job
    return None, None


def _changes(settings: Settings, other: Settings) -> dict[str, Any]:
    ours = settings.model_dump(mode="json")
    return {name: value for name, value in other.model_dump(mode="json").items() if value != ours[name]}


def _fit(
    job: _Job, folder: Path, resumed: dict[str, Any], cluster: "Cluster | None", callbacks: Sequence[Any] = ()
) -> None:
    captioner = starting_captioner(job.settings, job.dataset, job.start, job.word_vectors, resumed)
    from abivirnet.training.fit import fit

    fit(captioner, job.dataset, job.settings.group(TrainingPlan), folder, cluster, callbacks)
    if has_model(folder) and (cluster is None or cluster.is_chief):
        _finish(captioner, job.dataset, folder)


def _finish(captioner: "Captioner", dataset: CorpusDataset, folder: Path) -> None:
    captioner.load_weights(folder / "model")  # the best, in place of the last
    calibrate(captioner, dataset)
    write_description(folder / "model", captioner.description)
    report_general_skill(captioner, dataset.main_sentences, folder)


def _follow_chief(cluster: "Cluster", settings: Settings, read: Callable[[Settings, Path | None], _Job]) -> TrainedRun:
    settings = resolved_settings(settings.model_dump(mode="json") | cluster.tell(None))
    job = read(settings, settings.INIT_MODEL)
    _check_agreement(cluster, job)
    where, is_finished, resumed = cluster.tell(None)
    if not is_finished:
        _fit(job, Path(where), resumed, cluster)
    log.info(f"The chief has the run, in {where}.")
    return TrainedRun(Path(where), settings, None)


def _cluster(settings: Settings) -> "Cluster | None":
    if not settings.DISTRIBUTE:
        return None
    start_keras()
    from abivirnet.training.cluster import join_cluster

    return join_cluster(settings.DISTRIBUTE)


def _check_agreement(cluster: "Cluster | None", job: _Job) -> None:
    """Leaves out paths and the features' last digits, which may differ from one machine to the next."""
    if not cluster:
        return
    settings = job.settings
    dataset = job.dataset
    plan = settings.group(TrainingPlan, INIT_MODEL=None, SAMPLES_SHOWN=0)
    streams = [replace(stream, weights=None) for stream in dataset.streams]
    data = dataset.references("train"), dataset.vocabulary.words, dataset.num_frames, dataset.max_length
    if not cluster.agrees_on(digest(repr((plan, settings.network_options(), streams, data)))):
        raise AbivirnetError("The machines differ in their settings, train captions or backbones. Give all the same.")
