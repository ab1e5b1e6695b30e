"""The single-file page that plays, searches and corrects the descriptions of videos."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from urllib.parse import quote

import av

from abivirnet.base.files import digest
from abivirnet.base.messages import AbivirnetError, log, progress
from abivirnet.data.clip_ids import COPIES_FOLDER
from abivirnet.data.features.identity import frames_key
from abivirnet.report.cues import Cue, Described, length_of
from abivirnet.report.keywords import find_keywords
from abivirnet.report.pages import as_valid_text, render
from abivirnet.video.container import stated_seconds
from abivirnet.video.playable import why_unplayable, write_playable_copy


class PageOptions(NamedTuple):
    playable_copies: bool = True
    content_key: Callable[[Path], str] = frames_key


def collection_lines(described: Described, folder: Path, options: PageOptions) -> Iterator[str]:
    """The page finds the videos by their paths from its own `folder`."""
    if not (descriptions := dict(described)):
        return
    paths = list(map(Path, descriptions))
    title, names = page_names(list(map(_absolute, paths)))
    pairs = progress(zip(paths, names, descriptions.values(), strict=True), "Preparing the page", "video", len(paths))
    videos = [
        {"name": as_valid_text(name)} | _shared(cues) | _source(path, cues, _absolute(folder), options)
        for path, name, cues in pairs
    ]
    yield render("exported/page.html", title=title, videos=videos)


def _shared(cues: Sequence[Cue]) -> dict[str, Any]:
    """The page is for others, so of what was deleted or undone it has only the versions, to know them as outdated."""
    entries = []
    withdrawn = []
    for cue in cues:
        if (fix := cue.correction) and (fix.deleted or not fix.checked):
            withdrawn += fix.saved
            cue = replace(cue, correction=None)
        if not (fix and fix.deleted):
            entries.append(cue_entry(cue, with_keywords=True))
    return {"cues": entries, "withdrawn": withdrawn}


def cue_entry(cue: Cue, with_keywords: bool = False) -> dict[str, Any]:
    """As the pages' scripts take it."""
    entry = asdict(cue)
    embedding = entry.pop("embedding")
    return entry | {"keywords": find_keywords(embedding)} if with_keywords else entry


def copy_name(key: str) -> str:
    return f"{digest(key)[:16]}.mp4"


def page_names(paths: Sequence[PurePath]) -> tuple[str, list[str]]:
    """The page's title, and each video's path from the folder that holds them all. Several drives have none."""
    shared = set.intersection(*(set(path.parents) for path in paths))
    if not shared:
        return "Videos", [path.as_posix() for path in paths]
    common = max(shared, key=lambda folder: len(folder.parts))
    return (paths[0] if len(paths) == 1 else common).name, [path.relative_to(common).as_posix() for path in paths]


def _absolute(path: Path) -> Path:
    """A link keeps its own name, as it does in a browser, unless the path climbs back out of it."""
    return path.parent.resolve() / path.name if ".." in path.parts[:-1] else Path(os.path.normpath(path.absolute()))


def _source(path: Path, cues: Sequence[Cue], folder: Path, options: PageOptions) -> dict[str, Any]:
    """How the page plays the video. A fault here is an error, but does not cost the page."""
    source: dict[str, Any] = {
        "key": "",
        "url": _relative_url(_absolute(path), folder),
        "seconds": length_of(cues, None),
    }
    try:
        key = options.content_key(path)
        source["key"] = key[:16]
        source["seconds"] = length_of(cues, stated_seconds(path))
        unplayable = why_unplayable(path)
    except (AbivirnetError, OSError):
        log.error(f"{path} can no longer be read, so the page may not play it. Check that it is still there.")
        return source
    if not (unplayable and options.playable_copies):
        return source | {"unplayable": unplayable}
    copy = folder / COPIES_FOLDER / copy_name(key)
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
