"""All that a model folder says about itself, apart from its weights. It is stored as `model.json`."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from abivirnet._errors import AbivirnetError
from abivirnet._files import read_text
from abivirnet.data.feature_store import Stream
from abivirnet.models.network import Architecture
from abivirnet.search import SearchOptions

FORMAT_VERSION = 1
DESCRIPTION_FILE, NETWORK_FILE, NGRAMS_FILE = "model.json", "model.keras", "ngrams.npz"


class Description(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: int = FORMAT_VERSION
    architecture: Architecture
    streams: tuple[Stream, ...]
    frame_sampling: Literal["even"] = "even"
    num_frames: int
    search: SearchOptions
    tokenizer: Literal["wordpunct"] = "wordpunct"
    lowercase: bool
    words: tuple[str, ...]


def read_description(folder: Path) -> Description:
    path = folder / DESCRIPTION_FILE
    if not path.is_file():
        raise AbivirnetError(f"{folder} is not a model: it has no {DESCRIPTION_FILE}. Name a run's `model` folder.")
    try:
        stored = json.loads(read_text(path))
        if stored["format_version"] > FORMAT_VERSION:
            raise AbivirnetError(
                f"{folder} has model format {stored['format_version']}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade abivirnet."
            )
        return Description.model_validate(stored)
    except (ValidationError, ValueError, KeyError, TypeError, RecursionError):
        raise AbivirnetError(f"{path} is damaged. Restore it from a copy, or train the model again.") from None
