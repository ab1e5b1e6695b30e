"""What the pictures in a folder are: the frames of one clip, a clip each, or only a video's artwork."""

import re
from collections.abc import Collection
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from statistics import median_low

from PIL import ExifTags

from abivirnet.base.messages import AbivirnetError
from abivirnet.video.pictures import open_picture

_LAST_NUMBER = re.compile(r"\d+(?=\D*$)")
# As in IMG_0137, DSC00137 and P1010137, or with a date. Frame extractors write img_00137.
_CAMERA_NAME = re.compile(r"(IMG_|_MG_|_?DSC[\dFN_]?|DJI_|GOPR|[CP]IMG|PICT|P\d{3})\d{4}|(IMG|PXL)[_-]\d{8}[_-].*")
_ARTWORK = r"poster|thumb|thumbnail|fanart|backdrop|banner|landscape|clearlogo|clearart"
_ARTWORK_ENDING = re.compile(rf"[-._]({_ARTWORK})$", re.IGNORECASE)
_FOLDER_ARTWORK = frozenset({"folder", "cover", "poster", "fanart", "backdrop"})
_THUMBNAIL_FOLDERS = frozenset({"thumbs", "thumbnails", "posters", "covers", "previews"})


class VideoNames:
    """Tells which pictures only show one of these videos. A namesake in an unrelated folder does not."""

    def __init__(self, videos: Collection[Path]) -> None:
        self.folders = {video.parent for video in videos}
        self._places = {(video.parent, name) for video in videos for name in (video.stem, video.name)}
        self._names = {name for _, name in self._places}

    def has_artwork(self, picture: Path) -> bool:
        folder = picture.parent
        names = picture.stem, _ARTWORK_ENDING.sub("", picture.stem)
        if any((folder, name) in self._places for name in names):
            return True
        if folder.name.lower() in _THUMBNAIL_FOLDERS and not self._names.isdisjoint(names):
            return True
        return folder in self.folders and picture.stem.lower() in _FOLDER_ARTWORK

    def has_frames_in(self, folder: Path) -> bool:
        is_beside = (folder.parent, folder.name) in self._places
        return is_beside or ("frames" in folder.parent.name.lower() and folder.name in self._names)


def are_numbered(pictures: list[Path]) -> bool:
    """Whether their names differ in one number only."""
    patterns = {_LAST_NUMBER.sub("\0", path.stem) for path in pictures}
    return len(patterns) == 1 and "\0" in patterns.pop()


def are_frames(pictures: list[Path], texts: Collection[Path]) -> bool:
    """Whether numbered pictures are of one video, and not photos. `texts` are the `.txt` files around them."""
    if texts and 2 * sum(path.with_suffix(".txt") in texts for path in pictures) > len(pictures):
        return False
    first = pictures[0]
    if "frame" in first.stem.lower():
        return True
    if _CAMERA_NAME.fullmatch(first.stem):
        return False
    numbers = sorted(int(_LAST_NUMBER.findall(path.stem)[0]) for path in pictures)
    return _are_evenly_spaced(numbers) and not _look_like_photos(pictures)


def _are_evenly_spaced(numbers: list[int]) -> bool:
    """Mostly, since frames go missing, and times are rounded."""
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    if not steps:
        return True
    usual = median_low(steps)
    even = sum(abs(step - usual) <= 1 or step == 2 * usual for step in steps)
    return 2 * even > len(steps)


def _look_like_photos(pictures: list[Path]) -> bool:
    """Frames are of one size, and name no camera. Three headers tell, where a corpus may have millions."""
    sizes = set()
    for path in {pictures[0], pictures[len(pictures) // 2], pictures[-1]}:
        with suppress(AbivirnetError), open_picture(path) as picture:  # it is reported when the clip is used
            sizes.add(picture.size)
            if "exif" in picture.info and ExifTags.Base.Make in picture.getexif():
                return True
    return len(sizes) > 1
