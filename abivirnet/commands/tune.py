"""`abivirnet tune`: random hyperparameter search, on Optuna."""

from pathlib import Path
from typing import Any, Literal

from abivirnet.base.files import digest, writing
from abivirnet.base.messages import AbivirnetError, Diverged, log
from abivirnet.data.corpus import match_corpus
from abivirnet.metrics.table import METRICS
from abivirnet.migration.settings import upgraded_given, upgraded_settings
from abivirnet.runs.features import find_sources
from abivirnet.runs.folder import has_model
from abivirnet.runs.training import train_run
from abivirnet.settings import Settings, load_settings
from abivirnet.settings.groups import Range
from abivirnet.training.history import read_history

# What a study may be resumed with another value of.
_FREE = {"TUNE_TRIALS", "STORE_PATH", "OVERWRITE", "CACHE_PATH", "SAMPLES_SHOWN", "DISTRIBUTE", "SCHEDULER"}


def tune(settings: Settings) -> dict[str, Any]:
    """Trains TUNE_TRIALS models with settings sampled from TUNE_SPACE. It resumes an earlier search.

    Returns the best trial by STOP_METRIC on validation: its `settings`, its `run` folder, and that score.
    """
    try:
        import optuna
        from optuna.storages.journal import JournalFileBackend
    except ImportError:
        raise AbivirnetError('Tuning needs Optuna. In the checkout, run: pip install -e ".[tune]"') from None
    if not settings.TUNE_SPACE:
        raise AbivirnetError('TUNE_SPACE is empty. Set it, as in {"LR": {"low": 1e-4, "high": 1e-2, "log": True}}.')
    if settings.DISTRIBUTE == "multi_worker":
        raise AbivirnetError('Tuning runs on one machine. Set DISTRIBUTE = "mirrored", or None.')
    base = settings.model_dump(mode="json")
    for name, space in settings.TUNE_SPACE.items():  # so that a wrong name or value shows before any training
        for value in (space.low, space.high) if isinstance(space, Range) else space:
            load_settings(None, **base | {name: value})

    folder = settings.STORE_PATH or Path("runs", "tune")
    folder.mkdir(parents=True, exist_ok=True)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with writing(journal := folder / "study.log"):
        return _search(settings, base, folder, optuna.storages.JournalStorage(JournalFileBackend(str(journal))))


def _search(settings: Settings, base: dict[str, Any], folder: Path, storage: Any) -> dict[str, Any]:
    import optuna

    metric = METRICS[settings.STOP_METRIC]
    direction: Literal["minimize", "maximize"] = "minimize" if metric.lower_is_better else "maximize"
    study = optuna.create_study(storage=storage, study_name="abivirnet", direction=direction, load_if_exists=True)
    done = len(study.get_trials(states=[optuna.trial.TrialState.COMPLETE, optuna.trial.TrialState.FAIL]))
    has_begun = "settings" in study.user_attrs and (done or has_model(folder / "trial-1"))
    first = base
    given = set(settings.model_fields_set)
    if has_begun:
        stored = study.user_attrs["settings"]
        first = Settings().model_dump(mode="json") | upgraded_settings(stored, folder)
        given |= upgraded_given(stored, study.user_attrs.get("given"))
    base |= {name: first[name] for name in base.keys() - given - {"PRESET", *_FREE}}  # an upgrade may change a default
    if changed := [name for name in base if name not in _FREE and first[name] != base[name]]:
        raise AbivirnetError(f"{folder} holds a search with other {', '.join(changed)}. Choose another STORE_PATH.")
    corpus = match_corpus(find_sources(settings), settings.TEXT_ONLY_CLIPS)
    data = digest([corpus.captions, sorted(corpus.split_of.items())])
    if has_begun and study.user_attrs.get("data", data) != data:
        raise AbivirnetError(f"{folder} holds a search on other captions. Choose another STORE_PATH.")
    for name, value in {"settings": base, "given": sorted(given), "data": data}.items():
        study.set_user_attr(name, value)

    for number in range(done, settings.TUNE_TRIALS):
        # A seed for each trial makes a resumed search draw what an unbroken one would.
        study.sampler = optuna.samplers.RandomSampler((settings.SEED * 10_007 + number) % 2**32)
        trial = study.ask()
        drawn = {name: _draw(trial, name, space) for name, space in settings.TUNE_SPACE.items()}
        log.info(f"Trial {number + 1} of {settings.TUNE_TRIALS}: {drawn}")
        place = {"STORE_PATH": folder / f"trial-{number + 1}"}
        try:
            run = train_run(load_settings(None, **base | drawn | place)).folder
        except Diverged as error:
            log.warning(f"{error} This trial is left out.")
            study.tell(trial, state=optuna.trial.TrialState.FAIL)
            continue
        trial.set_user_attr("run", str(run))
        study.tell(trial, max(read_history(run), key=metric.rank)[metric.name])
    if not study.get_trials(states=[optuna.trial.TrialState.COMPLETE]):
        raise AbivirnetError("Every trial diverged. Lower LR, or its range in TUNE_SPACE.")
    return {"settings": study.best_params, "run": study.best_trial.user_attrs["run"], metric.name: study.best_value}


def _draw(trial: Any, name: str, space: Range | tuple[Any, ...]) -> Any:
    if not isinstance(space, Range):
        return trial.suggest_categorical(name, space)
    is_whole = Settings.model_fields[name.upper()].annotation is not float
    return (trial.suggest_int if is_whole else trial.suggest_float)(name, space.low, space.high, log=space.log)
