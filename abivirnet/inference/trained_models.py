"""Finding and loading trained models, and checking that data suits them."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from abivirnet._files import PathLike, as_list
from abivirnet._messages import AbivirnetError
from abivirnet._runtime import choose_runtime
from abivirnet.data.features.streams import Stream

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


def model_digest(models: Models) -> str:
    """Changes when any of the models does."""
    files = (path for folder in model_folders(models) for path in sorted(folder.glob("model.*")))
    return hashlib.sha256(b"".join(hashlib.sha256(path.read_bytes()).digest() for path in files)).hexdigest()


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
