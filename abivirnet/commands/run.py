"""`abivirnet run`, which is also `python main.py`: the whole job, or `MODE = "sampling"`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from abivirnet.base.outputs import write_output
from abivirnet.commands.caption import caption_all
from abivirnet.data.splits import SPLITS
from abivirnet.inference.trained_models import load_captioner, note_latest
from abivirnet.report.caption_formats import CAPTION_FORMATS, plain_rows
from abivirnet.report.score_tables import score_lines
from abivirnet.runs.dataset import read_split_for
from abivirnet.runs.evaluation import captions_text, evaluate_split
from abivirnet.runs.folder import SAMPLES_FILE, check_outputs
from abivirnet.runs.identity import find_run, with_saved_values
from abivirnet.runs.training import train_run
from abivirnet.settings import Settings

if TYPE_CHECKING:
    import keras


def run(settings: Settings, callbacks: Sequence["keras.callbacks.Callback"] = ()) -> dict[str, float]:
    """Extracts features, trains, and saves and returns the test scores. `callbacks` work as in `train`."""
    folder, settings, dataset = train_run(settings, SPLITS, callbacks)
    if dataset is None:
        return {}
    note_latest(folder)
    captioner = load_captioner(folder, settings.PRECISION, settings.JIT_COMPILE)
    return evaluate_split(settings, captioner, dataset, "test", folder)


def sample(settings: Settings) -> list[tuple[str, str]]:
    """N_BEST captions of each test clip or, without CAPTIONS, of each video."""
    folder = find_run(settings)
    check_outputs(folder, [SAMPLES_FILE], settings.OVERWRITE)
    settings = with_saved_values(folder, settings)
    if settings.VIDEOS and not settings.CAPTIONS:
        not_copied = [name for name in settings.FEATURE_NAMES if not (folder / "model" / name).is_dir()]
        weights = {name: path for name in not_copied if (path := settings.weights_of(name))}
        options: dict[str, Any] = vars(settings.search_options()) | {
            "weights": weights,
            "precision": settings.PRECISION,
        }
        captions = list(caption_all(settings.DATA_ROOT_PATH / settings.VIDEOS, folder, settings.SCHEDULER, **options))
    else:
        captioner = load_captioner(folder, settings.PRECISION, settings.JIT_COMPILE)
        dataset = read_split_for(captioner, settings, "test")
        found = dataset.search(captioner, "test", settings.search_options())
        captions = [(clip, dataset.decode(one.words)) for clip, hypotheses in found.items() for one in hypotheses]
    write_output(folder / SAMPLES_FILE, captions_text(captions), settings.OVERWRITE)
    return captions


def run_lines(settings: Settings) -> Iterator[str]:
    """What the command prints."""
    if settings.MODE == "sampling":
        return CAPTION_FORMATS["text"].lines(plain_rows(sample(settings)))
    return score_lines(run(settings))
