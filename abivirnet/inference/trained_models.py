"""Finding and loading trained models, and checking that data suits them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from abivirnet._families import run_program
from abivirnet._files import PathLike, as_list
from abivirnet._messages import AbivirnetError, log
from abivirnet._options import checked
from abivirnet._runtime import choose_runtime
from abivirnet.backbones.base import Backbone
from abivirnet.backbones.table import BACKBONES
from abivirnet.data.features.streams import Stream
from abivirnet.search import SearchOptions

if TYPE_CHECKING:
    from abivirnet.models import Captioner

Models = PathLike | Sequence[PathLike]  # several make an ensemble

BUNDLED = "bundled"
BUNDLED_FOLDER = Path(__file__).parent.parent / "bundled"


def model_folder(model: PathLike) -> Path:
    """A run's folder stands for the model in it, and "bundled" for the one in the package."""
    path = BUNDLED_FOLDER if str(model) == BUNDLED else Path(model)
    return path / "model" if (path / "model").is_dir() else path


def model_folders(models: Models) -> list[Path]:
    folders = [model_folder(model) for model in as_list(models)]
    if missing := [folder for folder in folders if not folder.is_dir()]:
        raise AbivirnetError(f"{missing[0]} is not a folder. Name a trained model's folder, such as runs/demo/model.")
    return folders


def define_classes(*files: PathLike | Iterable[PathLike]) -> None:
    """Runs each of a user's files once, for the backbones and encoders in it. A model holds no code."""
    for file in dict.fromkeys(Path(file) for given in files for file in as_list(given)):
        run_program(file)


def load_captioner(models: Models, precision: str = "auto", jit: bool | str = "auto") -> "Captioner":
    folders = model_folders(models)
    runtime = choose_runtime(precision, jit)
    from abivirnet.models import Captioner

    first, *others = (Captioner.load(folder, runtime.inference_dtype, runtime.jit) for folder in folders)
    return first.ensemble_with(others) if others else first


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
    if weights is None and stream.weights and not Path(stream.weights).exists():
        log.warning(f"{stream.weights} is gone, so the published {stream.name} weights are tried. See --weights.")
    elif weights is None:
        weights = stream.weights
    runtime = choose_runtime(precision)
    backbone = BACKBONES[stream.name](weights, runtime.inference_dtype, runtime.jit)
    stream.check_weights(backbone.fingerprint)
    return backbone


def search_with(saved: SearchOptions, changes: Mapping[str, object]) -> SearchOptions:
    """A model's search with these changes. Where they belong to another kind of search, they choose that kind."""
    is_for_drawing = not changes.keys().isdisjoint(("temperature", "top_k", "top_p", "seed"))
    sampling = saved.sampling
    if sampling == "max_likelihood" and is_for_drawing:
        sampling = "multinomial"
    elif sampling == "beam_consensus" and (is_for_drawing or "consensus_samples" in changes):
        sampling = "consensus"
    elif "beam_size" in changes and not is_for_drawing and "consensus_samples" not in changes:
        sampling = "max_likelihood"
        if changes["beam_size"] == 1:  # which is how one asks for the likeliest word at each step
            saved = replace(saved, guidance=0, repeat_words=True)
    return checked(partial(replace, saved), {"sampling": sampling, **changes})
