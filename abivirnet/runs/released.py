"""What release d9a357f's runs did not record, worked out from what they did."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from abivirnet.metrics.cider import Frequencies
from abivirnet.models.description import read_description
from abivirnet.search import END
from abivirnet.settings import Settings
from abivirnet.settings.config_files import AS_BEFORE

_BUNDLED_WEIGHTS = "c5e35c4bda127a6dd5ec6062dc571a95d7a1e1c50ef229c360647b83b4c9dd5f"


def inherited_settings(saved: Mapping[str, Any]) -> set[str]:
    """Those that have the value which that release's preset or default gave them."""
    presets = json.loads(Path(__file__).with_name("presets_d9a357f.json").read_text())
    usual = Settings().model_dump(mode="json") | AS_BEFORE | presets["defaults"] | presets.get(saved["PRESET"], {})
    return {name for name, value in saved.items() if value == usual[name]}


def is_its_bundled_model(model: Path) -> bool:
    return hashlib.sha256((model / "model.keras").read_bytes()).hexdigest() == _BUNDLED_WEIGHTS


def was_trained_on(model: Path, captions: Mapping[str, Sequence[str]]) -> bool:
    """Whether these clips' captions give the n-gram counts that the model has of its train split."""
    description = read_description(model)
    vocabulary = description.vocabulary
    encoded = [list(map(vocabulary.encode, texts)) for texts in captions.values()]
    limit = description.search.max_length

    def counted(kept: int) -> Frequencies:
        return Frequencies.of([[*ids, END] if len(ids) <= limit else ids[:kept] for ids in clip] for clip in encoded)

    with np.load(model / "ngrams.npz", allow_pickle=False) as stored:
        # That release kept one token too many of a long caption.
        versions = map(counted, (limit + 1, limit) if encoded else ())
        return any(all(np.array_equal(stored[name], part) for name, part in vars(one).items()) for one in versions)
