"""From settings to each clip's features: precomputed files, or backbones on the videos."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from abivirnet.backbones.base import Backbone
from abivirnet.backbones.table import BACKBONES, make_backbone
from abivirnet.base.messages import AbivirnetError
from abivirnet.data.corpora.demo import draw_demo
from abivirnet.data.features.extraction import Embedded, Job, Missing, embed_videos, extract_features
from abivirnet.data.features.precomputed import check_precomputed
from abivirnet.data.features.streams import StoredFeatures, Stream
from abivirnet.data.sources import Sources
from abivirnet.inference.workers import spread
from abivirnet.library.training import read_checked_cues
from abivirnet.settings.declarations import CorpusOptions

_CLIPS_A_TASK = 4  # so that a worker decodes one while it embeds another


def find_sources(options: CorpusOptions) -> Sources:
    """Draws the demo's clips, where no data is named."""
    if options.is_demo:
        videos, captions = draw_demo(options.CACHE_PATH.absolute() / "demo")
        options = options.model_copy(update={"VIDEOS": videos, "CAPTIONS": (captions,)})
    if options.SPLIT == "msvd" and options.VIDEOS:
        _check_msvd_files(options.DATA_ROOT_PATH, [options.VIDEOS, *(options.CAPTIONS or ())])
    sources = Sources(options, options, options.CACHE_PATH / "features")
    if library := options.library_among(options.CAPTIONS):
        sources.take(*read_checked_cues(library))
    return sources


def clip_features(
    options: CorpusOptions, sources: Sources, clips: Sequence[str]
) -> tuple[StoredFeatures, list[Stream]]:
    """Extracts what is not cached. A video that cannot be read is reported and left out."""
    files = {name: {clip: found[clip] for clip in clips} for name, found in sources.precomputed.items()}
    streams = {name: check_precomputed(name, found) for name, found in files.items()}
    if sources.extracted:
        weights = {name: options.weights_of(name) for name in sources.extracted}
        load = partial(_load_backbones, weights, options.PRECISION, options.JIT_COMPILE)
        backbones = load()
        for name, backbone in backbones.items():
            streams[name] = Stream(name, backbone.width, backbone.fingerprint, str(weights[name] or "") or None)
        store = options.CACHE_PATH / "features"
        embed = partial(
            spread,
            load if options.SCHEDULER else lambda: backbones,
            partial(_embed, num_frames=options.NUM_FRAMES, store=store),
            scheduler=options.SCHEDULER,
            per_task=_CLIPS_A_TASK,
        )
        videos = {clip: sources.video(clip) for clip in clips}
        any_float = options.PRECISION == "auto"  # so that a run goes on, on another machine, with the same features
        files |= extract_features(videos, backbones.values(), options.NUM_FRAMES, store, embed, any_float)
    names = options.FEATURE_NAMES
    whole = {
        clip: [files[name][clip] for name in names] for clip in clips if all(clip in one for one in files.values())
    }
    return StoredFeatures(whole, options.NUM_FRAMES), [streams[name] for name in names]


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


def _check_msvd_files(root: Path, names: list[Path]) -> None:
    if missing := [str(root / name) for name in names if not (root / name).exists()]:
        raise AbivirnetError(
            f"There is no {' and no '.join(missing)}. MSVD's YouTubeClips.tar, which you must unpack, and its captions "
            "are published at https://www.cs.utexas.edu/users/ml/clamp/videoDescription/. "
            "docs/papers.md gives every step."
        )
