"""A motion network's folder, and all that it says about itself in `motion.json`."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from abivirnet.backbones.motion.crops import Fill
from abivirnet.base.files import PathLike, check_version, read_versioned, reading
from abivirnet.base.messages import AbivirnetError

FORMAT_VERSION = 2
DESCRIPTORS_VERSION = 1  # raise it when a clip would give other descriptors
DESCRIPTION_FILE = "motion.json"
NETWORK_FILE = "motion.keras"
TRAIN_IT = "Train one with `abivirnet pretrain-motion DATASET... --output runs/motion`"


class MotionSize(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    filters: tuple[PositiveInt, PositiveInt, PositiveInt]
    first_kernel: PositiveInt  # in rows and columns
    dense: PositiveInt
    window: PositiveInt = 120  # the steps of a clip that one update sees


SIZES = {
    "paper": MotionSize(filters=(128, 256, 352), first_kernel=3, dense=2500),
    "small": MotionSize(filters=(16, 32, 64), first_kernel=1, dense=256, window=20),
}


class MotionDescription(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: int = FORMAT_VERSION
    descriptors: int = DESCRIPTORS_VERSION
    size: MotionSize
    mean: tuple[float, ...] = Field(default=(0.0,) * 33, min_length=33, max_length=33)
    variance: tuple[float, ...] = Field(default=(255.0**2,) * 33, min_length=33, max_length=33)
    classes: dict[str, tuple[str, ...]]  # of each dataset, in the order of its head

    @property
    def fill(self) -> Fill:
        return "constant" if self.format_version == 1 else "wrap"


def network_folder(weights: PathLike) -> Path:
    """A pre-training run stands for the network in it."""
    return Path(weights, "model") if Path(weights, "model").is_dir() else Path(weights)


def read_motion_description(weights: PathLike) -> MotionDescription:
    path = network_folder(weights) / DESCRIPTION_FILE
    if not path.is_file():
        raise AbivirnetError(f"{path.parent} holds no motion network. Check the path. {TRAIN_IT} if you have none.")
    with reading(path):
        description = MotionDescription.model_validate(read_versioned(path, FORMAT_VERSION))
    check_version(path, "descriptors", description.descriptors, DESCRIPTORS_VERSION)
    return description
