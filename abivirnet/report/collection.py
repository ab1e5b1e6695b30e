"""The page that plays, searches and corrects the descriptions of videos."""

import os
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import av

from abivirnet._messages import AbivirnetError, log, progress
from abivirnet.data.clip_ids import COPIES_FOLDER
from abivirnet.data.features.identity import content_hash
from abivirnet.report.cues import Described
from abivirnet.report.pages import as_valid_text, render
from abivirnet.video.playable import why_unplayable, write_playable_copy


class PageOptions(NamedTuple):
    playable_copies: bool = True
    content_key: Callable[[Path], str] = content_hash


def collection_lines(described: Described, folder: Path, options: PageOptions) -> Iterator[str]:
    """The page finds the videos by their paths from its own `folder`."""
    if not (descriptions := dict(described)):
        return
    paths = [_absolute(Path(video)) for video in descriptions]
    common = Path(os.path.commonpath([path.parent for path in paths]))
    pairs = progress(zip(paths, descriptions.values(), strict=True), "Preparing the page", "video", len(paths))
    videos = [
        {"name": as_valid_text(path.relative_to(common).as_posix()), "cues": list(map(asdict, cues))}
        | _source(path, _absolute(folder), options)
        for path, cues in pairs
    ]
    title = videos[0]["name"] if len(videos) == 1 else common.name
    yield render("player/collection.html", title=title, videos=videos)


def _absolute(path: Path) -> Path:
    """A link keeps its own name, as it does in a browser, unless the path climbs back out of it."""
    return path.parent.resolve() / path.name if ".." in path.parts[:-1] else Path(os.path.normpath(path.absolute()))


def _source(path: Path, folder: Path, options: PageOptions) -> dict[str, Any]:
    """How the page plays the video. A fault here is an error, but does not cost the page."""
    source = {"key": "", "url": _relative_url(path, folder)}
    try:
        source["key"] = options.content_key(path)[:16]
        unplayable = why_unplayable(path)
    except (AbivirnetError, OSError):
        log.error(f"{path} can no longer be read, so the page may not play it. Check that it is still there.")
        return source
    if not (unplayable and options.playable_copies):
        return source | {"unplayable": unplayable}
    copy = folder / COPIES_FOLDER / f"{source['key']}.mp4"
    try:
        if not copy.exists():
            log.info(f"Browsers may not play {path.name}, so a small copy goes in {COPIES_FOLDER}/.")
            write_playable_copy(path, copy)
    except (AbivirnetError, OSError, av.FFmpegError) as error:
        cause = str(getattr(error, "strerror", error)).rstrip(".")
        log.error(f"{copy}, the playable copy of {path.name}, could not be written: {cause}. The page goes without it.")
        return source | {"unplayable": unplayable, "has_failed_copy": True}
    return source | {"url": _relative_url(copy, folder)}


def _relative_url(path: Path, folder: Path) -> str:
    if path.drive != folder.drive:
        return path.as_uri()
    return quote(os.fsencode(Path(os.path.relpath(path, folder)).as_posix()))
