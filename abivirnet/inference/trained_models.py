"""Finding and loading trained models, and checking that data suits them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from abivirnet.backbones.base import Backbone
from abivirnet.backbones.table import BACKBONES, make_backbone
from abivirnet.base.families import run_program
from abivirnet.base.files import PathLike, as_list, read_text, unless_read_only, write_text
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.base.options import checked
from abivirnet.base.runtime import check_precision, choose_runtime, is_on_cpu
from abivirnet.data.features.streams import Stream
from abivirnet.lite.child import falling_back, missing_package
from abivirnet.models.description import DESCRIPTION_FILE, Description, read_description
from abivirnet.models.int8_captioner import LiteCaptioner, suits_int8
from abivirnet.models.searcher import Searcher
from abivirnet.search import SearchOptions

if TYPE_CHECKING:
    from abivirnet.models import Captioner

Models = PathLike | Sequence[PathLike]  # several make an ensemble
Member = TypeVar("Member", bound=Searcher)

BUNDLED = "bundled"
BUNDLED_FOLDER = Path(__file__).parent.parent / "bundled"
LATEST = "latest"
LATEST_FILE = Path("runs", ".latest")

_DRAWING = ("multinomial", "consensus")
_READ_ONLY_BY = {"temperature": _DRAWING, "top_k": _DRAWING, "top_p": _DRAWING, "consensus_samples": ("consensus",)}


def model_folder(model: PathLike) -> Path:
    """A run's folder stands for the model in it, "bundled" for the one in the package, and "latest" for the last."""
    path = BUNDLED_FOLDER if str(model) == BUNDLED else Path(model)
    if str(model) == LATEST and not path.exists():
        if not (latest := _latest_run()):
            raise AbivirnetError("No run has finished under runs/ here, so none is the latest. Name a model's folder.")
        path = latest
    return path / "model" if (path / "model").is_dir() else path


def _latest_run() -> Path | None:
    if LATEST_FILE.exists():
        return Path(read_text(LATEST_FILE))
    marks = (
        mark for mark in LATEST_FILE.parent.glob("*/finished") if (mark.parent / "model" / DESCRIPTION_FILE).exists()
    )
    return max(((mark.stat().st_mtime_ns, mark.parent) for mark in marks), default=(0, None))[1]


def note_latest(run: Path) -> None:
    """Where there is no runs/, there is no older note to mislead, and none is made."""
    if LATEST_FILE.parent.is_dir():
        with unless_read_only():
            write_text(LATEST_FILE, str(run))


def report_newer_run(models: Models) -> None:
    """Training again does not replace a run, but takes its name with a number."""
    named = model_folders(models)
    if len(named) == 1 and (latest := _latest_run()):
        runs = {str(named[0].resolve().parent), str(latest.resolve())}
        if len(runs) == 2 and len({re.sub(r"-\d+$", "", run) for run in runs}) == 1:
            log.warning(f"{named[0].parent} has since been trained again, as {latest}. That is `--model latest`.")


def model_folders(models: Models) -> list[Path]:
    folders = [model_folder(model) for model in as_list(models)]
    if missing := [folder for folder in folders if not folder.is_dir()]:
        raise AbivirnetError(f"{missing[0]} is not a folder. Name a trained model's folder, such as runs/demo/model.")
    return folders


def check_no_prompt(models: Models, prompt: str | None) -> None:
    if prompt is not None:
        model_folders(models)  # a mistyped path is the first thing to mend
        raise AbivirnetError("Leave out --prompt, which only a model from the Hub takes, or name one with --model.")


def define_classes(*files: PathLike | Iterable[PathLike]) -> None:
    """Runs each of a user's files once, for the backbones and encoders in it. A model holds no code."""
    for file in dict.fromkeys(Path(file) for given in files for file in as_list(given)):
        run_program(file)


def captioning_precision(precision: str) -> str:
    """For captioning raw video, `auto` is int8 on a CPU."""
    check_precision(precision)
    return "int8" if precision == "auto" and not missing_package() and is_on_cpu() else precision


def load_captioner(models: Models, precision: str = "auto", jit: bool | str | None = None) -> "Captioner":
    """With its Keras network. In int8, only its search runs on LiteRT."""
    folders = model_folders(models)
    runtime = choose_runtime(precision, jit)
    from abivirnet.models import Captioner

    members = [Captioner.load(folder, runtime.inference_dtype, runtime.jit) for folder in folders]
    for member, lite in zip(members, _in_int8(folders) if precision == "int8" else (), strict=False):
        member.step_with(lite)
    return _together(members)


def load_searcher(models: Models, precision: str) -> Searcher:
    """All that captioning needs. In int8, that is without Keras."""
    if precision == "int8" and (members := _in_int8(model_folders(models))):
        return _together(members)
    return load_captioner(models, "auto" if precision == "int8" else precision)


def _in_int8(folders: Sequence[Path]) -> list[LiteCaptioner]:
    """Every one, or none."""
    if not all(suits_int8(read_description(folder)) for folder in folders):
        log.info("The decoder runs on Keras, since the model has its own encoder or too many frames for int8.")
        return []
    with falling_back():
        return list(map(LiteCaptioner, folders))
    return []


def _together(members: Sequence[Member]) -> Member:
    return members[0].ensemble_with(members[1:]) if members[1:] else members[0]


def check_streams(trained: Sequence[Stream], given: Sequence[Stream]) -> None:
    for ours, theirs in zip(trained, given, strict=True):
        if theirs.width != ours.width:
            raise AbivirnetError(
                f"The model takes {ours.name} features {ours.width} wide, and these are {theirs.width}."
            )
        ours.check_weights(theirs.fingerprint)


def load_backbone(stream: Stream, weights: PathLike | None, precision: str) -> Backbone:
    """The one that made a model's stream."""
    if stream.name not in BACKBONES and stream.fingerprint:
        raise AbivirnetError(
            f"This model uses a backbone of your own, {stream.name!r}. "
            "Give the file that defines its class with --backbone FILE, or import it first."
        )
    if stream.name not in BACKBONES:
        raise AbivirnetError(
            f"This model was trained on precomputed {stream.name!r} features, which cannot be made from a video. "
            f"If one of {', '.join(BACKBONES)} made them, train with that name as the key in FEATURE_FILES."
        )
    backbone = make_backbone(stream.name, weights_for(stream, weights), precision)
    stream.check_weights(backbone.fingerprint)
    return backbone


def weights_for(stream: Stream, given: PathLike | None) -> PathLike | None:
    """Those given, or those that training had. None is the published ones."""
    if given is None and stream.weights and not Path(stream.weights).exists():
        log.warning(f"{stream.weights} is gone, so the published {stream.name} weights are tried. See --weights.")
        return None
    return stream.weights if given is None else given


def check_backbone_names(description: Description, given: Iterable[str]) -> None:
    names = [stream.name for stream in description.streams]
    if unused := set(given) - set(names):
        raise AbivirnetError(f"The model has no backbone {min(unused)}. It uses {', '.join(names)}.")


def search_with(saved: SearchOptions, changes: Mapping[str, object]) -> SearchOptions:
    return checked(partial(replace, saved), changes)


def report_idle_options(saved: SearchOptions, chosen: SearchOptions) -> None:
    """Those that were changed, and that the chosen kind of search does not read."""
    for name, kinds in _READ_ONLY_BY.items():
        if getattr(chosen, name) != getattr(saved, name) and chosen.sampling not in kinds:
            flag = f"--{name.replace('_', '-')}"
            log.warning(f"{flag} has no effect on {chosen.sampling} search. Add --sampling {kinds[0]} to use it.")
