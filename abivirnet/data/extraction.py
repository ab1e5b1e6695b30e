"""Video files to features, with decoding running ahead of the backbones."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np

from abivirnet._errors import AbivirnetError
from abivirnet._progress import log, progress
from abivirnet.backbones.registry import Backbone
from abivirnet.data.feature_store import PREPROCESSING_VERSION, FeatureStore, write_features
from abivirnet.video.clip import Clip
from abivirnet.video.frames import map_frames

_DECODERS, _CLIPS_AHEAD = 2, 4


def embed_videos(
    jobs: Sequence[tuple[Clip, Sequence[Backbone]]], num_frames: int
) -> Iterator[list[np.ndarray] | AbivirnetError]:
    """For each video in turn, the features from each of its backbones, or the reason that it could not be read."""

    def decode(clip: Clip, backbones: Sequence[Backbone]) -> list[np.ndarray]:
        frames = map_frames(clip, num_frames, lambda frame: [backbone.prepare(frame) for backbone in backbones])
        return [np.stack(stream) for stream in zip(*frames, strict=True)]

    with ThreadPoolExecutor(_DECODERS) as pool:
        submitted = (pool.submit(decode, *job) for job in jobs)
        ahead: deque[Future[list[np.ndarray]]] = deque(islice(submitted, _CLIPS_AHEAD))
        for _, backbones in jobs:
            ahead.extend(islice(submitted, 1))
            try:
                prepared = ahead.popleft().result()
            except AbivirnetError as error:
                yield error
            else:
                yield [backbone.embed(frames) for backbone, frames in zip(backbones, prepared, strict=True)]


def extract_features(
    videos: Mapping[str, Clip], backbones: Sequence[Backbone], num_frames: int, cache: Path
) -> dict[str, dict[str, Path]]:
    """Extracts what is not cached. Returns backbone name to clip id to file, less the videos that could not be read."""
    files, jobs = {}, {}
    for backbone in backbones:
        identity = {"weights": backbone.fingerprint, "frames": num_frames, "preprocessing": PREPROCESSING_VERSION}
        store = FeatureStore(cache, backbone.name, **identity)
        files[backbone.name] = {clip: store.path(video.path, video.span or "") for clip, video in videos.items()}
    for clip, video in videos.items():
        if missing := [backbone for backbone in backbones if not files[backbone.name][clip].exists()]:
            jobs[clip] = video, missing
    log.info(f"Features: {len(videos) - len(jobs):,} clips cached, {len(jobs):,} to extract.")
    results = zip(jobs, embed_videos(list(jobs.values()), num_frames), strict=True)
    for clip, result in progress(results, "Extracting", "clip", len(jobs)):
        if isinstance(result, AbivirnetError):
            log.error(f"{result} Skipped.")
            for stream in files.values():
                del stream[clip]
        else:
            for backbone, features in zip(jobs[clip][1], result, strict=True):
                write_features(files[backbone.name][clip], features)
    return files
