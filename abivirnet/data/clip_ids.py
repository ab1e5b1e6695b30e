"""Matching the ids in caption files to the files in a folder."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from abivirnet.base.messages import AbivirnetError, log, some_of
from abivirnet.data.folders import walk
from abivirnet.data.picture_clips import VideoNames, are_frames, are_numbered
from abivirnet.video.container import VIDEO_EXTENSIONS
from abivirnet.video.pictures import PICTURE_EXTENSIONS

MEDIA_EXTENSIONS = VIDEO_EXTENSIONS | PICTURE_EXTENSIONS
COPIES_FOLDER = "playable-copies"  # which `describe` writes beside a page
_NOT_DECODED = frozenset(
    {".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".raf", ".rw2"}  # raw photos
    | {".dpx", ".exr", ".jxl", ".psd", ".tga"}
    | {".ari", ".braw", ".crm", ".r3d"}  # raw video
)


def clip_id(name: str) -> str:
    """An id or a file name without its extension, composed the same way on every system."""
    name = unicodedata.normalize("NFC", name.strip()).replace("\\", "/")
    stem, extension = os.path.splitext(name)  # noqa: PTH122 (an id need not be a valid path)
    return stem if extension.lower() in MEDIA_EXTENSIONS else name


def list_files(folder: Path, extensions: Collection[str]) -> list[Path]:
    """The files with these extensions in a folder and below it. What cannot be reached is logged as an error."""
    return _with_extensions(_reachable_files(folder, extensions), extensions)


def list_clips(folder: Path) -> list[Path]:
    """The videos in a folder and below it, its folders of frames, and its other pictures, less the videos' artwork."""
    return _find_clips(folder)[0]


def _with_extensions(files: list[Path], extensions: Collection[str]) -> list[Path]:
    return [path for path in files if path.suffix.lower() in extensions]


def _reachable_files(folder: Path, wanted: Collection[str]) -> list[Path]:
    listing = walk(folder)
    for path, cause in listing.unreadable.items():
        log.error(f"Cannot read the folder {path}: {cause}. Skipped.")
    # A link with no extension may be a folder on a drive that is not mounted.
    if broken := _with_extensions(listing.broken_links, {"", *wanted}):
        log.error(f"{len(broken):,} link(s) lead nowhere: {some_of(map(str, broken))}. Mend or remove them. Skipped.")
    if listing.repeated:
        log.info(f"Passed over links that lead back up, or to a folder again: {some_of(map(str, listing.repeated))}")
    return [path for path in listing.files if not _is_our_copy(path)]


def _is_our_copy(path: Path) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{16}\.mp4", path.name)) and path.parent.name == COPIES_FOLDER


def _find_clips(folder: Path) -> tuple[list[Path], dict[Path, list[Path]]]:
    """The clips, and the folders of numbered pictures, which may be either frames or photos."""
    files = _reachable_files(folder, MEDIA_EXTENSIONS)
    _name_the_undecoded(files)
    clips = _with_extensions(files, VIDEO_EXTENSIONS)
    videos = VideoNames(clips)
    texts = set(_with_extensions(files, {".txt"}))
    of_videos = []
    groups: dict[Path, list[Path]] = {}
    for picture in _with_extensions(files, PICTURE_EXTENSIONS):
        if videos.has_artwork(picture):
            of_videos.append(picture)
        else:
            groups.setdefault(picture.parent, []).append(picture)
    numbered = {}
    for parent, pictures in groups.items():
        if parent in videos.folders or not are_numbered(pictures):
            clips += pictures
            continue
        is_one_clip = are_frames(pictures, texts)
        if is_one_clip and videos.has_frames_in(parent):
            of_videos.append(parent)
            continue
        numbered[parent] = pictures
        clips += [parent] if is_one_clip and len(pictures) > 1 else pictures
    if of_videos:
        log.info(f"Passed over {len(of_videos):,} thumbnail(s) or frames of videos: {some_of(map(str, of_videos))}")
    if not clips:
        raise AbivirnetError(f"{folder} holds no video and no picture. Check the path.")
    return sorted(clips), numbered


def _name_the_undecoded(files: list[Path]) -> None:
    """A raw photo is not missed where its JPEG is beside it."""
    undecoded = _with_extensions(files, _NOT_DECODED)
    decoded = {path.with_suffix("") for path in _with_extensions(files, MEDIA_EXTENSIONS)} if undecoded else set()
    if lost := [str(path) for path in undecoded if path.with_suffix("") not in decoded]:
        log.warning(
            f"{len(lost):,} file(s) are in formats that cannot be decoded, and are left out: {some_of(lost)}. "
            "Export them as JPEG, PNG or MP4."
        )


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
        self._files, self._numbered = _find_clips(folder)
        if folder in self._files:  # the corpus itself is not one clip
            self._files = [path for path in self._files if path != folder] + self._numbered[folder]
        self._numbered.pop(folder, None)
        self._paths = self._by_id()

    def _by_id(self) -> dict[str, list[Path]]:
        by_path: dict[str, list[Path]] = {}
        by_name: dict[str, list[Path]] = {}
        for path in self._files:
            by_path.setdefault(self._long_id(path), []).append(path)
            by_name.setdefault(clip_id(path.name), []).append(path)
        for name, paths in by_name.items():  # a video wins over pictures of the same name
            by_name[name] = _with_extensions(paths, VIDEO_EXTENSIONS) or paths
        return by_name | by_path  # a whole path wins over the same name further down

    def by_path(self) -> dict[str, Path]:
        """Each file once, under its path in the folder."""
        return {self._long_id(path): path for path in self._files}

    def regroup_pictures(self, clips: Collection[str]) -> None:
        """Numbered pictures are one clip if an id names their folder, and a clip each if ids name most of them."""
        lost, taken = self._lost_and_taken(clips)
        if not lost:
            return
        names = {clip.rpartition("/")[2] for clip in lost}
        files = set(self._files)
        for folder, pictures in self._numbered.items():
            if folder in taken or not taken.isdisjoint(pictures):
                continue
            if clip_id(folder.name) in names:
                files.difference_update(pictures)
                files.add(folder)
            elif 2 * sum(clip_id(picture.name) in names for picture in pictures) > len(pictures):
                files.discard(folder)
                files.update(pictures)
        self._files = sorted(files)
        self._paths = self._by_id()

    def find_moved(self, clips: Collection[str]) -> None:
        """Gives ids that have no file those files, of the same name, that have no id."""
        lost, taken = self._lost_and_taken(clips)
        free = {name for name, path in self.by_path().items() if path not in taken}
        self._paths |= {clip: self._paths[name] for clip, name in by_their_ends(lost, free).items()}

    def _lost_and_taken(self, clips: Collection[str]) -> tuple[set[str], set[Path]]:
        """The ids that have no file, and the files of the others."""
        lost = set()
        taken = set()
        for clip in clips:
            with suppress(AbivirnetError):  # it is reported when the clip is used
                if clip in self:
                    taken.add(self[clip])
                else:
                    lost.add(clip)
        return lost, taken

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
