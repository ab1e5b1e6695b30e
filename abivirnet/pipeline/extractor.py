"""The backbones of some settings, loaded wherever the videos are decoded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from abivirnet._errors import AbivirnetError
from abivirnet.backbones.base import Backbone
from abivirnet.backbones.registry import BACKBONES
from abivirnet.data.extraction import Embedded, Job, Missing, embed_videos
from abivirnet.pipeline.runtime import choose_runtime


@dataclass
class Extractor:
    weights: dict[str, Path | None]  # by backbone name
    precision: str
    jit: bool | str
    num_frames: int
    cache: Path

    def __call__(self, wanted: Sequence[Missing]) -> Iterator[Embedded | AbivirnetError]:
        return embed_videos(map(self._job, wanted))

    @cached_property
    def backbones(self) -> dict[str, Backbone]:
        runtime = choose_runtime(self.precision, self.jit)
        names = sorted(self.weights, key=lambda name: not name.startswith("motion"))  # it may fail before any download
        return {name: BACKBONES[name](self.weights[name], runtime.inference_dtype, runtime.jit) for name in names}

    def _job(self, missing: Missing) -> Job:
        for name, fingerprint in missing.fingerprints.items():
            if self.backbones[name].fingerprint != fingerprint:
                raise AbivirnetError(f"A worker has other {name} weights. Name shared ones in BACKBONE_WEIGHTS.")
        backbones = [self.backbones[name] for name in missing.fingerprints]
        return Job(missing.clip, backbones, self.num_frames, cache=self.cache)
