"""SigLIP's embeddings of what the bundled model is trained on. Each is made once, and kept in the work folder."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from abivirnet.backbones.siglip.backbone import SigLIPFrames
from abivirnet.backbones.siglip.text import TextTower
from abivirnet.base.files import atomic_write, digest
from abivirnet.base.messages import progress
from abivirnet.data.batches import chunks

_A_FILE = 128


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    with np.load(path) as stored:
        return dict(stored)


class Embedder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def texts(self, texts: Sequence[str]) -> np.ndarray:
        return self._embedded("texts", texts, lambda batch: self._text_tower.embed(batch))

    def pictures(self, loaders: Mapping[str, Callable[[], np.ndarray]]) -> dict[str, np.ndarray]:
        """Each as a clip of one frame."""

        def embed(names: list[str]) -> np.ndarray:
            return self._image_tower.embed(np.stack([self._image_tower.prepare(loaders[name]()) for name in names]))

        return dict(zip(loaders, self._embedded("pictures", list(loaders), embed)[:, None], strict=True))

    def _embedded(self, kind: str, names: Sequence[str], embed: Callable[[list[str]], np.ndarray]) -> np.ndarray:
        known: dict[str, np.ndarray] = {}
        for stored in map(read_arrays, sorted((self._folder / kind).glob("[!.]*.npz"))):
            known |= dict(zip(stored["names"].tolist(), stored["embeddings"], strict=True))
        missing = [name for name in dict.fromkeys(names) if name not in known]
        for batch in progress(chunks(missing, _A_FILE), f"Embedding {kind}", "batch"):
            embeddings = embed(batch).astype("float16")
            with atomic_write(self._folder / kind / f"{digest(batch)[:16]}.npz") as scratch:
                np.savez(scratch, names=batch, embeddings=embeddings)
            known |= dict(zip(batch, embeddings, strict=True))
        return np.array([known[name] for name in names], "float32")

    @cached_property
    def _text_tower(self) -> TextTower:
        return TextTower(dtype="int8")

    @cached_property
    def _image_tower(self) -> SigLIPFrames:
        return SigLIPFrames(dtype="int8")
