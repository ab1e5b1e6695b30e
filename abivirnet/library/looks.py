"""The published SigLIP on sentences and pictures. Each tower is loaded when it is first needed."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from abivirnet.backbones.base import Backbone
from abivirnet.backbones.siglip.text import TextTower, make_text_tower
from abivirnet.backbones.siglip.weights import PUBLISHED_FINGERPRINT, REPOSITORY
from abivirnet.backbones.table import make_backbone
from abivirnet.base.messages import AbivirnetError
from abivirnet.data.features.extraction import Job, embed_videos
from abivirnet.inference.trained_models import captioning_precision
from abivirnet.report.embeddings import clip_embedding
from abivirnet.video.clip import Clip

_FRAMES = 8


class Looks:
    def __init__(self, weights: Path | None) -> None:
        self._weights = weights

    def of_sentence(self, sentence: str) -> np.ndarray:
        return self._text_tower.embed([sentence])[0].astype("float32")

    def of_pictures(self, pictures: Sequence[np.ndarray]) -> np.ndarray:
        embeddings = self._image_tower.embed(np.stack(list(map(self._image_tower.prepare, pictures))))
        return embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)

    def of_clip(self, clip: Clip) -> np.ndarray:
        (embedded,) = embed_videos([Job(clip, [self._image_tower], _FRAMES, skips_blanks=True, by_need=True)])
        if isinstance(embedded, AbivirnetError):
            raise embedded
        if not embedded.features:
            raise AbivirnetError(f"{clip.path} is blank, so nothing can look like it. Choose another.")
        return clip_embedding(embedded.features[0])

    @cached_property
    def _text_tower(self) -> TextTower:
        if self._weights:
            self._image_tower  # noqa: B018 (which checks them)
        return make_text_tower(self._weights, captioning_precision("auto"))

    @cached_property
    def _image_tower(self) -> Backbone:
        tower = make_backbone("siglip", self._weights, captioning_precision("auto"))
        if tower.fingerprint != PUBLISHED_FINGERPRINT:
            raise AbivirnetError(f"A library is searched with {REPOSITORY}, and {self._weights} has other weights.")
        return tower
