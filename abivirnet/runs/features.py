"""From settings to each clip's features: precomputed files, or backbones on the videos."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from abivirnet._messages import AbivirnetError
from abivirnet.backbones.base import Backbone
from abivirnet.backbones.table import BACKBONES, make_backbone
from abivirnet.data.corpora.demo import draw_demo
from abivirnet.data.features.extraction import Embedded, Job, Missing, embed_videos, extract_features
from abivirnet.data.features.precomputed import check_precomputed
from abivirnet.data.features.streams import StoredFeatures, Stream
from abivirnet.data.options import DataOptions, FeatureOptions
from abivirnet.data.sources import Sources
from abivirnet.inference.workers import spread
from abivirnet.settings import Settings

_CLIPS_A_TASK = 4  # so that a worker decodes one while it embeds another


def find_sources(settings: Settings) -> Sources:
    """Draws the demo's clips, where no data is named."""
    data = settings.group(DataOptions)
    if settings.is_demo:
        videos, captions = draw_demo(settings.CACHE_PATH.absolute() / "demo")
        data = replace(data, videos=videos, captions=(captions,))
    return Sources(data, settings.group(FeatureOptions), settings.CACHE_PATH / "features")


def clip_features(settings: Settings, sources: Sources, clips: Sequence[str]) -> tuple[StoredFeatures, list[Stream]]:
    """Extracts what is not cached. A video that cannot be read is reported and left out."""
    files = {name: {clip: found[clip] for clip in clips} for name, found in sources.precomputed.items()}
    streams = {name: check_precomputed(name, found) for name, found in files.items()}
    if sources.extracted:
        weights = {name: settings.weights_of(name) for name in sources.extracted}
        load = partial(_load_backbones, weights, settings.PRECISION, settings.JIT_COMPILE)
        backbones = load()
        for name, backbone in backbones.items():
            streams[name] = Stream(name, backbone.width, backbone.fingerprint, str(weights[name] or "") or None)
        store = settings.CACHE_PATH / "features"
        embed = partial(
            spread,
            load if settings.SCHEDULER else lambda: backbones,
            partial(_embed, num_frames=settings.NUM_FRAMES, store=store),
            scheduler=settings.SCHEDULER,
            per_task=_CLIPS_A_TASK,
        )
        videos = {clip: sources.video(clip) for clip in clips}
        any_float = settings.PRECISION == "auto"  # so that a run goes on, on another machine, with the same features
        files |= extract_features(videos, backbones.values(), settings.NUM_FRAMES, store, embed, any_float)
    names = settings.FEATURE_NAMES
    whole = {
        clip: [files[name][clip] for name in names] for clip in clips if all(clip in one for one in files.values())
    }
    return StoredFeatures(whole, settings.NUM_FRAMES), [streams[name] for name in names]


def _load_backbones(weights: Mapping[str, Path | None], precision: str, jit: bool | str) -> dict[str, Backbone]:
    names = sorted(weights, key=lambda name: BACKBONES[name].has_published_weights)  # fail before any download
    return {name: make_backbone(name, weights[name], precision, jit) for name in names}


def _embed(
    backbones: Mapping[str, Backbone], wanted: Sequence[Missing], num_frames: int, store: Path
) -> Iterator[Embedded | AbivirnetError]:
    for name, fingerprint in {pair for missing in wanted for pair in missing.fingerprints.items()}:
        if backbones[name].fingerprint != fingerprint:
            raise AbivirnetError(f"A worker has other {name} weights. Name shared ones in BACKBONE_WEIGHTS.")
    return embed_videos(
        Job(clip, [backbones[name] for name in lacking], num_frames, cache=store) for clip, lacking in wanted
    )
