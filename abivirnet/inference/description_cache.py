"""Remembers each described video of a collection, so that the same command does only the rest."""

import json
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from abivirnet.base.files import digest, unless_read_only, write_text
from abivirnet.base.options import given
from abivirnet.data.features.identity import content_key
from abivirnet.report.cues import Cue

FORMAT_VERSION = 2  # raise it when a video would be cut or merged differently


def cache_file(cache: Path, identity: str, video: Path) -> Path:
    """Where the cues of the video, as it now is, belong."""
    name = digest([identity, content_key(video, cache)])[:32]
    return cache / "descriptions" / f"v{FORMAT_VERSION}" / f"{name}.json"


def read_cues(path: Path) -> list[Cue] | None:
    with suppress(OSError, ValueError, TypeError):  # then the video is described again
        cues = (Cue(**cue) for cue in json.loads(path.read_text()))
        return [replace(cue, keywords=tuple(cue.keywords)) for cue in cues]
    return None


def write_cues(path: Path, cues: list[Cue]) -> None:
    with unless_read_only():
        write_text(path, json.dumps([given(asdict(cue)) for cue in cues]))
