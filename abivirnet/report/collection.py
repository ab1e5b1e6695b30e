"""The page that plays, searches and corrects the descriptions of videos."""

import os
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from abivirnet._messages import AbivirnetError, log, progress
from abivirnet.data.clip_ids import COPIES_FOLDER
from abivirnet.data.features.identity import content_hash
from abivirnet.report.cues import Cue, Described
from abivirnet.report.pages import as_valid_text, render
from abivirnet.video.playable import why_unplayable, write_playable_copy


class PageOptions(NamedTuple):
    playable_copies: bool = True
    content_key: Callable[[Path], str] = content_hash


def collection_lines(described: Described, folder: Path, options: PageOptions) -> Iterator[str]:
    """The page finds the videos by their paths from its own `folder`."""
    if not (descriptions := dict(described)):
        return
    paths = [Path(os.path.abspath(video)) for video in descriptions]  # noqa: PTH100 (a link keeps its own name)
    common = Path(os.path.commonpath([path.parent for path in paths]))
    pairs = progress(zip(paths, descriptions.values(), strict=True), "Preparing the page", "video", len(paths))
    videos = [_entry(path, path.relative_to(common), cues, folder, options) for path, cues in pairs]
    yield render("collection.html", title=videos[0]["name"] if len(videos) == 1 else common.name, videos=videos)


def _entry(path: Path, name: Path, cues: list[Cue], folder: Path, options: PageOptions) -> dict[str, Any]:
    key = options.content_key(path)[:16]
    unplayable = why_unplayable(path)
    if unplayable and options.playable_copies and (copy := _copy(path, folder / COPIES_FOLDER / f"{key}.mp4")):
        path = copy
        unplayable = None
    return {
        "name": as_valid_text(name.as_posix()),
        "key": key,
        "url": _relative_url(path, folder),
        "unplayable": unplayable,
        "cues": list(map(asdict, cues)),
    }


def _copy(path: Path, copy: Path) -> Path | None:
    if not copy.exists():
        log.info(f"Browsers may not play {path.name}, so a small copy goes in {copy.parent}.")
        try:
            write_playable_copy(path, copy)
        except AbivirnetError as error:
            log.warning(f"{error} The page has no playable copy of it.")
            return None
    return copy


def _relative_url(path: Path, folder: Path) -> str:
    if path.absolute().drive != folder.absolute().drive:
        return path.absolute().as_uri()
    return quote(os.fsencode(Path(os.path.relpath(path, folder)).as_posix()))  # a browser does not follow links
