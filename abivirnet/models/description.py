"""All that a model folder says about itself, apart from its weights. It is stored as `model.json`."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from abivirnet.base.files import check_version, read_versioned, reading, write_json
from abivirnet.base.messages import AbivirnetError
from abivirnet.base.tokens import Tokenizer
from abivirnet.data import Vocabulary
from abivirnet.data.features.store import PREPROCESSING_VERSION
from abivirnet.data.features.streams import Stream
from abivirnet.models.architecture import Architecture
from abivirnet.models.confidence import Calibration
from abivirnet.search import SearchOptions

FORMAT_VERSION = 1
DESCRIPTION_FILE = "model.json"


class Description(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: int = FORMAT_VERSION
    architecture: Architecture
    streams: tuple[Stream, ...]
    frame_sampling: Literal["even", "by_need"] = "even"
    num_frames: int
    search: SearchOptions
    tokenizer: Tokenizer = "wordpunct"
    lowercase: bool
    calibration: Calibration | None = None
    words: tuple[str, ...]

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words, self.lowercase, self.tokenizer)

    def is_by_need(self, all_frames: bool) -> bool:
        return self.frame_sampling == "by_need" and not all_frames


def read_description(folder: Path) -> Description:
    path = folder / DESCRIPTION_FILE
    if not path.is_file():
        fix = "Name a run that has finished training, or its `model` folder."
        raise AbivirnetError(f"{folder} is not a model: it has no {DESCRIPTION_FILE}. {fix}")
    with reading(path):
        description = Description.model_validate(read_versioned(path, FORMAT_VERSION))
    for stream in description.streams:
        check_version(path, "preprocessing", stream.preprocessing, PREPROCESSING_VERSION)
    return description


def write_description(folder: Path, description: Description) -> None:
    write_json(folder / DESCRIPTION_FILE, description.model_dump(mode="json"))
