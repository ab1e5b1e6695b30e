"""All that a motion network's folder says about itself, apart from its weights. It is stored as `motion.json`."""

import json
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from abivirnet._errors import AbivirnetError
from abivirnet._files import PathLike, read_text

FORMAT_VERSION = 1
MOTION_FILES = DESCRIPTION_FILE, NETWORK_FILE = "motion.json", "motion.keras"
CROP = 15
TRAIN_IT = "Train one with `abivirnet pretrain-motion DATASET... --output runs/motion`"


class MotionSize(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    filters: tuple[PositiveInt, PositiveInt, PositiveInt]
    first_kernel: PositiveInt  # in rows and columns
    dense: PositiveInt


SIZES = {
    "paper": MotionSize(filters=(128, 256, 352), first_kernel=3, dense=2500),
    "small": MotionSize(filters=(16, 32, 64), first_kernel=1, dense=256),
}


class MotionDescription(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: int = FORMAT_VERSION
    descriptors: int = 1  # their version
    size: MotionSize
    mean: tuple[float, ...] = Field(default=(0.0,) * 33, min_length=33, max_length=33)
    variance: tuple[float, ...] = Field(default=(255.0**2,) * 33, min_length=33, max_length=33)
    classes: dict[str, tuple[str, ...]]  # of each dataset, in the order of its head


def motion_folder(weights: PathLike) -> Path:
    """A pre-training run stands for the network in it."""
    return Path(weights, "model") if Path(weights, "model").is_dir() else Path(weights)


def read_motion_description(folder: Path) -> MotionDescription:
    path = folder / DESCRIPTION_FILE
    if not path.is_file():
        raise AbivirnetError(f"{folder} holds no motion network. Check the path. {TRAIN_IT} if you have none.")
    try:
        stored = json.loads(read_text(path))
        if stored["format_version"] > FORMAT_VERSION:
            raise AbivirnetError(f"{path} has a format newer than this release. Upgrade abivirnet.")
        return MotionDescription.model_validate(stored)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise AbivirnetError(f"{path} is damaged. Restore it from a copy, or train the network again.") from None
