"""Walking a user's folder: through its links, and past what systems and other programs keep in it."""

import os
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from abivirnet.base.messages import AbivirnetError

LIBRARY_FILE = "library.sqlite"

# In their own letter case, since a user's folder may well be called `recycler`.
_LITTER = frozenset(
    {"@eaDir", "@tmp", "@sharesnap", "#recycle", "#snapshot"}  # Synology
    | {"@Recycle", "@Recently-Snapshot", "@Transcode", "@__thumb", "~snapshot"}  # QNAP and NetApp
    | {"$RECYCLE.BIN", "$Recycle.Bin", "RECYCLER", "System Volume Information"}  # Windows
    | {"__MACOSX", "Network Trash Folder", "Temporary Items", "lost+found"}  # macOS and Linux
    | {"Plex Versions", "extrafanart", "extrathumbs"}  # media servers
    | {"THMBNL", "Adobe Premiere Pro Video Previews"}  # cameras and editors
)
_LITTER_ENDINGS = (".trickplay",)  # Jellyfin's previews


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    unreadable: dict[Path, str] = field(default_factory=dict)  # folders, with the cause
    broken_links: list[Path] = field(default_factory=list)
    repeated: list[Path] = field(default_factory=list)  # links that lead back up, or to a folder that is listed


def is_library(folder: Path) -> bool:
    return os.path.isfile(folder / LIBRARY_FILE)  # noqa: PTH113 (never raises)


def walk(folder: Path) -> Listing:
    """Lists each folder once, under its own name rather than a link's."""
    if not folder.is_dir():
        raise AbivirnetError(f"{folder} is not a folder. Check the path, and DATA_ROOT_PATH.")
    listing = Listing()
    seen: set[Path] = set()
    waiting = deque([folder])
    while waiting:
        current = waiting.popleft()
        real = current.resolve()
        if real in seen or (current != folder and _leads_up(current, real, folder)):
            listing.repeated.append(current)
            continue
        seen.add(real)
        for child in _read_into(listing, current):
            if child.is_symlink():
                waiting.append(Path(child))
            else:
                waiting.appendleft(Path(child))
    listing.files.sort()
    return listing


def _leads_up(path: Path, real: Path, top: Path) -> bool:
    return path.is_symlink() and any(below.resolve().is_relative_to(real) for below in (top, path.parent))


def _read_into(listing: Listing, folder: Path) -> list[os.DirEntry[str]]:
    """Adds a folder's own files, and returns its subfolders."""
    try:
        with os.scandir(folder) as found:
            entries = sorted((entry for entry in found if not _is_litter(entry.name)), key=lambda entry: entry.name)
    except OSError as error:
        listing.unreadable[folder] = error.strerror or str(error)
        return []
    subfolders = []
    for entry in entries:
        path = folder / entry.name
        if entry.is_symlink() and not os.path.exists(path):  # noqa: PTH110 (Path.exists raises where access is denied)
            listing.broken_links.append(path)
        elif entry.is_dir():
            subfolders.append(entry)
        elif entry.is_file():
            listing.files.append(path)
    return subfolders


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name in _LITTER or name.endswith(_LITTER_ENDINGS)
