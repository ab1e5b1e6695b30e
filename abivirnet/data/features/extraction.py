"""Video files to features, with decoding running ahead of the backbones."""

import zlib
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar
from zipfile import BadZipFile

import numpy as np

from abivirnet.backbones.base import Backbone, ClipReader
from abivirnet.base.files import atomic_write
from abivirnet.base.hardware import usable_cores
from abivirnet.base.messages import AbivirnetError, log, progress
from abivirnet.base.options import given
from abivirnet.data.features.store import PREPROCESSING_VERSION, FeatureStore, clip_file_name, is_whole, write_features
from abivirnet.migration.features import EARLIER_PRECISIONS, find_features
from abivirnet.video.blanks import map_shown_frames
from abivirnet.video.by_need import needed_frames, sketch
from abivirnet.video.clip import Clip
from abivirnet.video.frames import map_timed_frames
from abivirnet.video.movement import Movement, measure_movement
from abivirnet.video.thumbnails import Thumbnail, thumbnail

Item = TypeVar("Item")
Decoded = TypeVar("Decoded")

_CLIPS_AT_ONCE = min(max(usable_cores() // 2, 2), 6)


class Job(NamedTuple):
    clip: Clip
    backbones: Sequence[Backbone]
    frames: int
    thumbnails: bool = False
    cache: Path | None = None  # for what clip readers give
    skips_blanks: bool = False
    movement: bool = False
    by_need: bool = False  # only those of the frames that `needed_frames` picks


class Missing(NamedTuple):
    """A clip, and the backbones that have no features of it yet."""

    clip: Clip
    fingerprints: dict[str, str]

    def __str__(self) -> str:
        return str(self.clip.path)


class Embedded(NamedTuple):
    features: list[np.ndarray]  # from each backbone, in float16 as they are stored. None at all for a blank clip
    thumbnails: Sequence[Thumbnail]
    precisions: list[str]  # of each backbone, which a worker chooses for its own hardware
    movement: Movement | None = None


def embed_videos(jobs: Iterable[Job]) -> Iterator[Embedded | AbivirnetError]:
    """For each video in turn, its features or the reason that it could not be read."""
    for job, started in decode_ahead(jobs, _start):
        if isinstance(started, AbivirnetError):
            yield started
        else:
            arrays, thumbnails, movement = started
            features = [
                _checked(backbone, array if backbone.dtype == "int8" else backbone.embed(array))
                for backbone, array in zip(job.backbones, arrays, strict=False)
            ]
            yield Embedded(features, thumbnails, [str(backbone.dtype) for backbone in job.backbones], movement)


def _start(job: Job) -> tuple[list[np.ndarray], Sequence[Thumbnail], Movement | None]:
    """Each int8 backbone's output, and each other's input, since a user's backbone may not be safe on threads."""
    prepared, thumbnails, movement = _decode(job)
    arrays = [
        backbone.embed(frames) if backbone.dtype == "int8" else frames
        for backbone, frames in zip(job.backbones, prepared, strict=False)
    ]
    return arrays, thumbnails, movement


def decode_ahead(
    items: Iterable[Item], decode: Callable[[Item], Decoded]
) -> Iterator[tuple[Item, Decoded | AbivirnetError]]:
    """Each item in turn, with what `decode` made of it on another thread, or the reason that it could not."""
    with ThreadPoolExecutor(_CLIPS_AT_ONCE) as pool:
        submitted = ((item, pool.submit(copy_context().run, decode, item)) for item in items)
        ahead = deque(islice(submitted, _CLIPS_AT_ONCE))
        while ahead:
            ahead.extend(islice(submitted, 1))
            item, decoding = ahead.popleft()
            try:
                decoded = decoding.result()
            except AbivirnetError as error:
                yield item, error
            else:
                yield item, decoded


def _decode(job: Job) -> tuple[list[np.ndarray], Sequence[Thumbnail], Movement | None]:
    """Each backbone's input, and what else the job asks for. The sampled frames are decoded once for all."""
    steps = [backbone.prepare for backbone in job.backbones if not backbone.clip_reader]
    if job.by_need:
        steps.append(sketch)
    if job.thumbnails:
        steps.append(thumbnail)
    read_frames = map_shown_frames if job.skips_blanks else map_timed_frames
    frames = []
    if steps or job.skips_blanks:
        frames = read_frames(job.clip, job.frames, lambda frame: [step(frame) for step in steps])
        if not frames:
            return [], [], None
    if job.by_need:
        sketches = [results[steps.index(sketch)] for _, results in frames]
        frames = [frames[index] for index in needed_frames(sketches)]
    streams = iter(zip(*(results for _, results in frames), strict=True))
    readers = {backbone.clip_reader for backbone in job.backbones if backbone.clip_reader}
    read = {reader: read_clip(reader, job.clip, job.cache) for reader in readers}
    prepared = [read[one.clip_reader] if one.clip_reader else np.stack(next(streams)) for one in job.backbones]
    thumbnails = [Thumbnail(seconds, results[-1]) for seconds, results in frames if job.thumbnails]
    return prepared, thumbnails, measure_movement(job.clip) if job.movement else None


def read_clip(reader: ClipReader, clip: Clip, cache: Path | None) -> np.ndarray:
    """From the cache, if one is given, where it is put first if need be."""
    if cache is None or not clip.path.exists():
        return reader.read(clip)
    folder = FeatureStore(cache, reader.name, version=reader.version).folder
    path = (folder / clip_file_name(clip, cache)).with_suffix(".npz")
    if found := find_features(path, clip, Path.exists):
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile, zlib.error), np.load(found) as stored:
            return stored[reader.name]
    values = reader.read(clip)
    with atomic_write(path) as scratch:
        np.savez_compressed(scratch, allow_pickle=False, **{reader.name: values})
    return values


def _checked(backbone: Backbone, embedded: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        features = np.asarray(embedded).astype("float16")
    if features.shape[1:] != (backbone.width,) or not len(features):
        raise AbivirnetError(
            f"The backbone {backbone.name} gave features of shape {features.shape}, and its `width` is "
            f"{backbone.width}. Return (frames, width) from `embed`."
        )
    if not np.isfinite(features).all():
        raise AbivirnetError(f"The backbone {backbone.name} gave NaN, or a value past 65,504. Scale its features.")
    return features


def extract_features(
    videos: Mapping[str, Clip],
    backbones: Collection[Backbone],
    num_frames: int,
    cache: Path,
    embed: Callable[[list[Missing]], Iterable[tuple[int, Embedded | AbivirnetError]]],
    any_float: bool = False,
) -> dict[str, dict[str, Path]]:
    """Stores what `embed` gives, in any order, for what is not cached. With `any_float`, either float precision is.

    Returns backbone name to clip id to file, less the videos that could not be read.
    """
    fingerprints = {backbone.name: backbone.fingerprint for backbone in backbones}

    def folder(name: str, precision: str | None) -> Path:
        identity = {"weights": fingerprints[name], "frames": num_frames, "preprocessing": PREPROCESSING_VERSION}
        return FeatureStore(cache, name, **identity, **given({"precision": precision})).folder

    file_names = {clip: clip_file_name(videos[clip], cache) for clip in progress(videos, "Finding features", "clip")}
    files: dict[str, dict[str, Path]] = {}
    for backbone in backbones:
        precisions = [str(backbone.dtype), *EARLIER_PRECISIONS, *(("float32", "bfloat16") if any_float else ())]
        folders = [folder(backbone.name, precision) for precision in precisions]
        found = {clip: _first_found(folders, file_names[clip], video) for clip, video in videos.items()}
        files[backbone.name] = {clip: path for clip, path in found.items() if path}
    wanted = {
        clip: Missing(video, lacking)
        for clip, video in videos.items()
        if (lacking := {name: fingerprints[name] for name in files if clip not in files[name]})
    }
    log.info(f"Features: {len(videos) - len(wanted):,} clips cached, {len(wanted):,} to extract.")
    clips = list(wanted)
    for index, result in progress(embed(list(wanted.values())), "Extracting", "clip", len(clips)):
        if isinstance(result, AbivirnetError):
            log.error(f"{result} Skipped.")
            for stream in files.values():
                stream.pop(clips[index], None)
        else:
            clip = clips[index]
            for name, features, precision in zip(
                wanted[clip].fingerprints, result.features, result.precisions, strict=True
            ):
                files[name][clip] = folder(name, precision) / file_names[clip]
                write_features(files[name][clip], features)
    return files


def _first_found(folders: Sequence[Path], name: str, clip: Clip) -> Path | None:
    found = (find_features(folder / name, clip, is_whole) for folder in folders)
    return next(filter(None, found), None)
