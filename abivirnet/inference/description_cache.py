"""Remembers each described video of a collection, so that the same command does only the rest."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from abivirnet._files import digest, write_text
from abivirnet.data.features.store import source_key
from abivirnet.report.cues import Cue

FORMAT_VERSION = 1  # raise it when a video would be cut or merged differently


def cache_file(cache: Path, identity: object, video: Path) -> Path:
    """Where the cues of the video, as it now is, belong. `identity` holds all else that they depend on."""
    return cache / "descriptions" / f"v{FORMAT_VERSION}" / f"{digest([identity, source_key(video)])[:32]}.json"


def read_cues(path: Path) -> list[Cue] | None:
    with suppress(OSError, ValueError, TypeError):  # then the video is described again
        return [Cue(**cue) for cue in json.loads(path.read_text())]
    return None


def write_cues(path: Path, cues: list[Cue]) -> None:
    write_text(path, json.dumps(list(map(asdict, cues))))
