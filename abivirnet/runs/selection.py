"""Which folder some settings belong to."""

from contextlib import suppress
from pathlib import Path

from abivirnet._messages import AbivirnetError, log
from abivirnet._options import settings_of
from abivirnet.data.options import DataOptions
from abivirnet.inference.trained_models import model_folder
from abivirnet.runs.folder import FINISHED_FILE, REPLACEMENT, has_model, is_finished
from abivirnet.runs.record import (
    SETTINGS_FILE,
    CaptionRecord,
    can_be_used_again,
    changed_settings,
    is_run,
    is_unbegun,
    taken,
)
from abivirnet.settings import Settings


def check_store_path(settings: Settings) -> None:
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
    if may_not_replace and (changed := changed_settings(folder, settings, may_have_moved=True)):
        raise taken(folder, changed)


def earlier_runs(settings: Settings) -> list[Path]:
    """Those with these settings that could be used again or resumed, if their data is the same. The newest is first."""
    folders = _candidates(settings)
    if settings.OVERWRITE:
        folders += [folder / REPLACEMENT for folder in folders]
    usable = (folder for folder in reversed(folders) if can_be_used_again(folder, settings))
    return [folder for folder in usable if not changed_settings(folder, settings, may_have_moved=True)]


def training_folder(record: CaptionRecord) -> Path:
    """STORE_PATH, or else the default folder that holds this very run, or else a new one."""
    candidates = _candidates(record.settings)
    for folder in candidates:
        if record.settings.STORE_PATH or not record.differences(folder):
            return folder
    new = next(folder for folder in candidates if not folder.exists() or (folder.is_dir() and is_unbegun(folder)))
    if new.is_symlink():  # to a run that is gone
        new.unlink()
    for folder in candidates:
        if has_model(folder) and not is_finished(folder):
            changed = ", ".join(record.differences(folder))
            log.warning(f"{folder} is unfinished, but {changed} changed, so a new run starts in {new}.")
    return new


def link_by_data(settings: Settings, folder: Path) -> None:
    """Programs written for release d9a357f look for a first run in `runs/<data>`, whatever its preset."""
    link = Path("runs", _data_name(settings))
    if folder.name.startswith(f"{link.name}-{settings.PRESET}") and not (settings.STORE_PATH or link.exists()):
        with suppress(OSError):  # not every file system has links
            link.unlink(missing_ok=True)
            link.symlink_to(folder.name, target_is_directory=True)


def find_run(settings: Settings) -> Path:
    """STORE_PATH, or else the default folder with these settings that was last trained or used again."""
    trained = list(filter(has_model, _candidates(settings)))
    changes = {folder: [] if settings.STORE_PATH else changed_settings(folder, settings) for folder in trained}
    allowed = ([], ["SEED"]) if settings.MODE == "sampling" else ([],)  # there, the seed is also that of the draws

    def preference(folder: Path) -> tuple[bool, int]:
        return not changes[folder], (folder / FINISHED_FILE).stat().st_mtime_ns if is_finished(folder) else 0

    folder = max((folder for folder in trained if changes[folder] in allowed), key=preference, default=None)
    if folder is None:
        others = f" Other settings made {', '.join(map(str, trained))}." if trained else ""
        where = f"in {settings.STORE_PATH}" if settings.STORE_PATH else "for these settings"
        moved = " If only the data has moved, `abivirnet train` finds its run again." if trained else ""
        raise AbivirnetError(
            f"There is no trained model {where}.{others} Train one, or set STORE_PATH to a run.{moved}"
        )
    if is_run(folder) and not is_finished(folder):
        log.warning(f"{folder} did not finish training. Using its best model so far.")
    return folder


def results_folder(settings: Settings, model: Path | None) -> Path | None:
    """Where an evaluation may be saved without replacing that of another model, or of other data."""
    for folder in _candidates(settings):
        if model is not None and (folder / "model").resolve() == model_folder(model).resolve():
            data = {*settings_of(DataOptions), "FEATURE_FILES"}
            if changed := [key for key in changed_settings(folder, settings) if key in data]:
                log.info(f"{', '.join(changed)} differ from those of {folder}, so the scores are not saved there.")
            return None if changed else folder
    return settings.STORE_PATH if settings.STORE_PATH and not has_model(settings.STORE_PATH) else None


def _candidates(settings: Settings) -> list[Path]:
    """STORE_PATH, or the default folders. Those that a new run may take are last."""
    if settings.STORE_PATH:
        return [settings.STORE_PATH]
    data = _data_name(settings)
    if settings.PRESET in (None, "demo" if settings.is_demo else "recommended"):
        return _numbered(data)
    # Release d9a357f named every run after its data alone.
    released = [folder for folder in _numbered(data) if is_run(folder) and not folder.is_symlink()]
    return released + _numbered(f"{data}-{settings.PRESET}")


def _data_name(settings: Settings) -> str:
    name = settings.CAPTIONS[0].stem if settings.CAPTIONS else "demo"
    return name if name.strip(".") else "captions"


def _numbered(name: str) -> list[Path]:
    """`runs/<name>`, `runs/<name>-2` and so on, up to one past the last that exists."""
    existing = (path.name.rpartition("-") for path in Path("runs").glob("*"))
    numbers = {int(tail) for head, _, tail in existing if head == name and tail.isdecimal()}
    numbers.add(max(numbers, default=1) + 1)
    return [Path("runs", name), *(Path("runs", f"{name}-{number}") for number in sorted(numbers))]
