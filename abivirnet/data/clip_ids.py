"""Matching the ids in caption files to the files in a folder."""

import os
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from abivirnet._errors import AbivirnetError, some_of
from abivirnet.video.container import VIDEO_EXTENSIONS


def clip_id(name: str) -> str:
    """An id or a file name without its video extension, composed the same way on every system."""
    name = unicodedata.normalize("NFC", name.strip()).replace("\\", "/")
    stem, extension = os.path.splitext(name)  # noqa: PTH122 (an id need not be a valid path)
    return stem if extension.lower() in VIDEO_EXTENSIONS else name


def list_files(folder: Path, extensions: Collection[str]) -> list[Path]:
    """The files with these extensions in a folder and below it, less hidden ones such as macOS's `._clip.mp4`."""
    if not folder.is_dir():
        raise AbivirnetError(f"{folder} is not a folder. Check the path, and DATA_ROOT_PATH.")
    paths = (path for path in folder.rglob("*") if path.suffix.lower() in extensions and path.is_file())
    return sorted(path for path in paths if not any(part.startswith(".") for part in path.relative_to(folder).parts))


class FileIndex(Mapping[str, Path]):
    """A folder's files by clip id: a file's name or its path in the folder, without the extension."""

    def __init__(self, folder: Path, extensions: Collection[str]) -> None:
        self._folder, self.files = folder, list_files(folder, extensions)
        if not self.files:
            raise AbivirnetError(f"{folder} holds no {some_of(sorted(extensions), 20)} file. Check the path.")
        self._paths: dict[str, list[Path]] = {}
        by_name: dict[str, list[Path]] = {}
        for path in self.files:
            self._paths.setdefault(self._long_id(path), []).append(path)
            by_name.setdefault(clip_id(path.stem), []).append(path)
        self._paths = by_name | self._paths  # a whole path wins over the same name further down

    def by_path(self) -> dict[str, Path]:
        """Each file once, under its path in the folder."""
        return {self._long_id(path): path for path in self.files}

    def _long_id(self, path: Path) -> str:
        return clip_id(path.relative_to(self._folder).with_suffix("").as_posix())

    def __getitem__(self, clip: str) -> Path:
        first, *others = self._paths[clip]
        if others:
            raise AbivirnetError(f"The clip {clip} could be {first} or {others[0]}. Rename or move one of them.")
        return first

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)
