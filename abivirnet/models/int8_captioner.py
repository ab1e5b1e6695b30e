"""A saved model that captions in int8."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from abivirnet.base.families import is_built_in
from abivirnet.base.files import reading
from abivirnet.lite.cache import Converted, cached
from abivirnet.lite.child import CannotConvert, convert_in_child
from abivirnet.lite.stepper import LiteStepper
from abivirnet.models.description import Description, read_description
from abivirnet.models.encoders.table import ENCODERS
from abivirnet.models.searcher import NETWORK_FILE, Searcher, read_ngrams

MAKER = "abivirnet.models.int8_conversion:convert_decoder"

_MOST_FRAMES = 64  # the encoder's loop is unrolled, and converting a long one takes minutes


def suits_int8(description: Description) -> bool:
    """A user's own encoder is code that may change, or not convert at all."""
    encoder = ENCODERS.get(description.architecture.encoder)
    return encoder is not None and is_built_in(encoder) and description.num_frames <= _MOST_FRAMES


def int8_decoder(folder: Path, description: Description) -> Converted:
    """From the cache, where it is put first if need be."""
    weights = _weights_hash(folder)

    def make(scratch: Path) -> dict[str, Any]:
        facts = convert_in_child(MAKER, scratch, model=folder, precision="int8")
        if _weights_hash(folder) != weights:
            raise CannotConvert(f"{folder} changed while it was converted to int8. Let its training finish.")
        return facts

    sizes = description.model_dump(mode="json", include={"architecture", "num_frames"})
    return cached("decoder", (weights, sizes), make)


def _weights_hash(folder: Path) -> str:
    with reading(path := folder / NETWORK_FILE), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class LiteCaptioner(Searcher):
    suits_single_clips = True

    def __init__(self, folder: Path) -> None:
        description = read_description(folder)
        frequencies, train_clips = read_ngrams(folder)
        super().__init__(description, frequencies)
        self.train_clips = train_clips
        self._find_copies({stream.name: folder / stream.name for stream in description.streams})
        converted = int8_decoder(folder, description)
        self._average_frame = np.array(converted.facts["average_frame"], "float32")
        self._stepper = LiteStepper(converted.folder, description.num_frames)

    @property
    def average_frame(self) -> np.ndarray:
        return self._average_frame
