"""SigLIP embeddings of texts, cached in the feature store."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from abivirnet.backbones.siglip.text import TextTower
from abivirnet.base.messages import progress
from abivirnet.data.batches import chunks
from abivirnet.data.features.store import FeatureStore, is_whole, read_features, write_features

_TEXTS_PER_FILE = 32


def embed_texts(texts: Sequence[str], tower: TextTower, cache: Path, label: str) -> np.ndarray:
    precision = {"precision": "int8"} if tower.dtype == "int8" else {}  # the float precisions share a folder
    store = FeatureStore(cache, "siglip_text", weights=tower.fingerprint, **precision)
    parts = []
    for batch in progress(chunks(list(texts), _TEXTS_PER_FILE), label, "batch"):
        path = store.path_of(batch)
        if not is_whole(path):
            write_features(path, tower.embed(batch))
        parts.append(np.array(read_features(path), "float32"))
    return np.concatenate(parts)
