"""Remembers each described video of a collection, so that the same command does only the rest."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from abivirnet._files import digest, write_text
from abivirnet._options import given
from abivirnet.data.features.identity import content_key, find_cached, source_key
from abivirnet.inference.trained_models import Models, captioning_precision, load_backbone, model_folders, search_with
from abivirnet.models.description import read_description
from abivirnet.report.cues import Cue
from abivirnet.video.clip import Clip
from abivirnet.video.released import was_read_alike

FORMAT_VERSION = 1  # raise it when a video would be cut or merged differently


def describer_identity(model: Models, frames_per_second: float | None, options: Mapping[str, Any]) -> object:
    """All that descriptions depend on, apart from the video. `options` are `VideoCaptioner`'s."""
    folders = model_folders(model)
    files = (path for folder in folders for path in sorted(folder.glob("model.*")))
    models = hashlib.sha256(b"".join(hashlib.sha256(path.read_bytes()).digest() for path in files)).hexdigest()
    description = read_description(folders[0])
    chosen = {name: value for name, value in options.items() if name not in ("weights", "backbone", "encoder")}
    search = search_with(description.search, {name: chosen[name] for name in chosen.keys() - {"precision"}})
    if description.search.sampling.endswith("consensus") and search.sampling != description.search.sampling:
        chosen["sampling"] = search.sampling
    for stream in description.streams:
        if weights := options.get("weights", {}).get(stream.name):
            fingerprint = load_backbone(
                stream, weights, captioning_precision(chosen.get("precision", "auto"))
            ).fingerprint
            if not stream.fingerprint:  # otherwise, other weights than the model's have just been refused
                chosen[f"{stream.name} weights"] = fingerprint
    return models, frames_per_second, sorted(chosen.items())


def cache_file(cache: Path, identity: object, video: Path) -> Path:
    """Where the cues of the video, as it now is, belong."""
    folder = cache / "descriptions" / f"v{FORMAT_VERSION}"
    keys = content_key(video, cache), source_key(video)
    path, released = (folder / f"{digest([identity, key])[:32]}.json" for key in keys)
    return find_cached(path, released, Path.exists, lambda: was_read_alike(Clip(video), is_timed=True)) or path


def read_cues(path: Path) -> list[Cue] | None:
    with suppress(OSError, ValueError, TypeError):  # then the video is described again
        cues = (Cue(**cue) for cue in json.loads(path.read_text()))
        return [replace(cue, keywords=tuple(cue.keywords)) for cue in cues]
    return None


def write_cues(path: Path, cues: list[Cue]) -> None:
    write_text(path, json.dumps([given(asdict(cue)) for cue in cues]))


def has_keywords_field(path: Path) -> bool:
    """Release d9a357f stored none."""
    return all("keywords" in cue for cue in json.loads(path.read_text()))
