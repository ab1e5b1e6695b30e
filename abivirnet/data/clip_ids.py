"""Matching the ids in caption files to the files in a folder."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from abivirnet._messages import AbivirnetError
from abivirnet.video.container import VIDEO_EXTENSIONS
from abivirnet.video.pictures import PICTURE_EXTENSIONS, are_frames, pictures_in

MEDIA_EXTENSIONS = VIDEO_EXTENSIONS | PICTURE_EXTENSIONS
COPIES_FOLDER = "playable-copies"  # which `describe` writes beside a page


def clip_id(name: str) -> str:
    """An id or a file name without its extension, composed the same way on every system."""
    name = unicodedata.normalize("NFC", name.strip()).replace("\\", "/")
    stem, extension = os.path.splitext(name)  # noqa: PTH122 (an id need not be a valid path)
    return stem if extension.lower() in MEDIA_EXTENSIONS else name


def list_files(folder: Path, extensions: Collection[str]) -> list[Path]:
    """The files with these extensions in a folder and below it, less our own copies and hidden ones like `._a.mp4`."""
    if not folder.is_dir():
        raise AbivirnetError(f"{folder} is not a folder. Check the path, and DATA_ROOT_PATH.")
    paths = (path for path in folder.rglob("*") if path.suffix.lower() in extensions and path.is_file())
    return sorted(path for path in paths if not _is_passed_over(path.relative_to(folder)))


def _is_passed_over(path: Path) -> bool:
    is_copy = path.parent.name == COPIES_FOLDER and re.fullmatch(r"[0-9a-f]{16}\.mp4", path.name)
    return bool(is_copy) or any(part.startswith(".") for part in path.parts)


def list_clips(folder: Path) -> list[Path]:
    """The videos in a folder and below it, its folders of numbered frames, and its other pictures.

    A picture with a video's name, such as its thumbnail or a frame of it, is not a clip.
    """
    files = list_files(folder, MEDIA_EXTENSIONS)
    clips = [path for path in files if path.suffix.lower() in VIDEO_EXTENSIONS]
    names = {path.stem for path in clips}
    has_videos = {path.parent for path in clips}
    pictures: dict[Path, list[Path]] = {}
    for path in files:
        if path.suffix.lower() in PICTURE_EXTENSIONS:
            pictures.setdefault(path.parent, []).append(path)
    for parent, group in pictures.items():
        is_one_clip = parent not in has_videos and are_frames(group)
        candidates = {parent: parent.name} if is_one_clip else {path: path.stem for path in group}
        clips += [path for path, name in candidates.items() if name not in names]
    if not clips:
        raise AbivirnetError(f"{folder} holds no video and no picture. Check the path.")
    return sorted(clips)


def _tails(name: str) -> Iterator[str]:
    """The path, and then each shorter end of it."""
    return (name.split("/", skipped)[-1] for skipped in range(name.count("/") + 1))


def by_their_ends(clips: Collection[str], names: Collection[str]) -> dict[str, str]:
    """Pairs each id with the name that is the end of its path, or that ends with it, where neither has a rival."""
    pairs = {(clip, next((tail for tail in _tails(clip) if tail in names), "")) for clip in clips}
    pairs |= {(next((tail for tail in _tails(name) if tail in clips), ""), name) for name in names}
    pairs = set(filter(all, pairs))
    clip_uses = Counter(clip for clip, _ in pairs)
    name_uses = Counter(name for _, name in pairs)
    return {clip: name for clip, name in sorted(pairs) if clip_uses[clip] == name_uses[name] == 1}


def without_common_suffix(files: dict[str, Path], clips: Iterable[str]) -> dict[str, Path]:
    """`cat_rgb` and `dog_rgb` become `cat` and `dog`, if more of the clips are then found."""
    common = os.path.commonprefix([name[::-1] for name in files])[::-1]  # noqa: RUF071 (of names, not of folders)
    suffixes = ["", *(common[mark.start() :] for mark in re.finditer(r"[\W_]", common))]
    renamed = [{clip_id(name.removesuffix(suffix)): path for name, path in files.items()} for suffix in suffixes]
    wanted = {clip.rpartition("/")[2] for clip in clips}
    return max(renamed, key=lambda names: sum(name.rpartition("/")[2] in wanted for name in names))


class VideoIndex(Mapping[str, Path]):
    """A folder's clips by id: a clip's name or its path in the folder, without the extension."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files = list_clips(folder)
        if folder in self._files:  # the corpus itself is not one clip
            self._files = [path for path in self._files if path != folder] + pictures_in(folder)
        self._paths: dict[str, list[Path]] = {}
        by_name: dict[str, list[Path]] = {}
        for path in self._files:
            self._paths.setdefault(self._long_id(path), []).append(path)
            by_name.setdefault(clip_id(path.name), []).append(path)
        self._paths = by_name | self._paths  # a whole path wins over the same name further down

    def by_path(self) -> dict[str, Path]:
        """Each file once, under its path in the folder."""
        return {self._long_id(path): path for path in self._files}

    def find_moved(self, clips: Collection[str]) -> None:
        """Gives ids that have no file those files, of the same name, that have no id."""
        lost = set()
        taken = set()
        for clip in clips:
            with suppress(AbivirnetError):  # it is reported when the clip is used
                if clip in self:
                    taken.add(self[clip])
                else:
                    lost.add(clip)
        free = {name for name, path in self.by_path().items() if path not in taken}
        self._paths |= {clip: self._paths[name] for clip, name in by_their_ends(lost, free).items()}

    def _long_id(self, path: Path) -> str:
        return clip_id(path.relative_to(self._folder).as_posix())

    def __getitem__(self, clip: str) -> Path:
        # An id's path may start above the folder, as in a metadata file's `videos/a.mp4`.
        first, *others = self._paths[
            next((tail for tail in _tails(clip) if tail in self._paths and self._is_above(clip, tail)), clip)
        ]
        if others:
            raise AbivirnetError(f"The clip {clip} could be {first} or {others[0]}. Rename or move one of them.")
        return first

    def _is_above(self, clip: str, tail: str) -> bool:
        return f"{self._folder.absolute().as_posix()}/{tail}".endswith(f"/{clip.removeprefix('./').lstrip('/')}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)
