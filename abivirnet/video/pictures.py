"""Clips that are a folder of numbered pictures, or a single picture, which may be animated."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from abivirnet.base.messages import AbivirnetError
from abivirnet.video.display import on_white
from abivirnet.video.sizes import check_size, reduction, room_for

_HEIF_EXTENSIONS = (".heic", ".heif", ".hif")
PICTURE_EXTENSIONS = frozenset(
    {".apng", ".avif", ".bmp", *_HEIF_EXTENSIONS, ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pgm", ".png"}
    | {".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)
# Some of Pillow's others start outside programs.
_FORMATS = ("BMP", "JPEG", "PNG", "TIFF", "WEBP", "AVIF", "JPEG2000", "PPM")
_UNREADABLE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError)  # the last is AVIF's and HEIF's


def pictures_in(folder: Path) -> list[Path]:
    """A folder's own pictures in numeric order, so that 10.jpg follows 2.jpg."""

    def numeric(path: Path) -> list[tuple[int, str]]:
        return [(int(number or 0), text) for number, text in re.findall(r"(\d*)(\D*)", path.stem.lower())]

    return sorted((path for path in folder.glob("[!.]*") if path.suffix.lower() in PICTURE_EXTENSIONS), key=numeric)


def _open(path: Path) -> Image.Image:
    try:
        return Image.open(path, formats=_FORMATS)
    except UnidentifiedImageError:
        if not find_spec("pillow_heif"):
            if path.suffix.lower() in _HEIF_EXTENSIONS:
                raise AbivirnetError(f'{path} is HEIC. In the checkout, run: pip install -e ".[heic]"') from None
            raise
        import pillow_heif

        pillow_heif.register_heif_opener()
        return Image.open(path, formats=["HEIF"])


def is_still_picture(path: Path) -> bool:
    """By its first bytes, for a file that has no extension."""
    try:
        with warnings.catch_warnings(action="ignore"), _open(path):
            return True
    except Image.DecompressionBombError:
        return True
    except _UNREADABLE:
        return False


def is_picture_file(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_EXTENSIONS and path.exists()


@contextmanager
def open_picture(path: Path) -> Iterator[Image.Image]:
    """Pillow's errors inside the block become plain messages."""
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            stored = _open(path)
        with stored, room_for(*stored.size):
            check_size(path, *stored.size)
            yield stored
    except (*_UNREADABLE, Image.DecompressionBombError) as error:
        raise AbivirnetError(f"{path} cannot be read as a picture ({error}). Check that it opens.") from None


def is_animated(picture: Image.Image) -> bool:
    """A TIFF's pages and a photo's second view are no frames."""
    return picture.format in ("AVIF", "PNG", "WEBP") and getattr(picture, "is_animated", False)


def is_transparent(picture: Image.Image) -> bool:
    return picture.has_transparency_data and picture.convert("RGBA").getchannel("A").getextrema()[0] != 255


def frame_times(path: Path) -> np.ndarray:
    """When each frame of an animation is shown, in milliseconds. A still picture has one."""
    with open_picture(path) as stored:
        if not is_animated(stored):
            return np.zeros(1, int)
        durations = []
        for frame in ImageSequence.Iterator(stored):
            frame.load()  # WebP tells a frame's duration only then
            durations.append(max(round(frame.info.get("duration", 0)), 1))
    return np.cumsum([0, *durations[:-1]])


def read_pictures(
    path: Path, frames: Iterable[int] = (0,), size: tuple[int, ...] | None = None, whole: bool = False
) -> Iterator[np.ndarray]:
    """These frames of a file, as upright uint8 RGB. Unless `whole`, they are reduced if beyond 8K."""
    with open_picture(path) as stored:
        for number in frames:
            if is_animated(stored):  # a HEIF file opens at its main picture, which need not be its first
                stored.seek(number)
            yield _as_shown(stored, size, 1 if whole else reduction(*stored.size))


def _as_shown(stored: Image.Image, size: tuple[int, ...] | None, factor: int) -> np.ndarray:
    """`size` is `(height, width)`."""
    picture = stored
    is_16_bit = picture.mode.startswith("I;16") or (picture.format == "PPM" and picture.mode == "I")
    if is_16_bit:  # converting would clip it to white
        picture = Image.fromarray((np.asarray(ImageOps.exif_transpose(picture)) >> 8).astype("uint8"))
    mode = "RGBA" if picture.has_transparency_data else "RGB"
    if factor > 1:
        picture = (picture if picture.mode == mode else picture.convert(mode)).reduce(factor)
    picture = ImageOps.exif_transpose(picture).convert(mode)
    if mode == "RGBA":
        picture = Image.fromarray(on_white(np.asarray(picture)))
    return np.asarray(picture.resize((size[1], size[0])) if size else picture)
