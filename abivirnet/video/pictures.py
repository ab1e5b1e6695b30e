"""Clips that are a folder of numbered pictures, or a single picture."""

import re
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from abivirnet._messages import AbivirnetError
from abivirnet.video.container import check_size

PICTURE_EXTENSIONS = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
_FORMATS = ("BMP", "JPEG", "PNG", "TIFF", "WEBP")  # some of Pillow's others start outside programs


def pictures_in(folder: Path) -> list[Path]:
    """A folder's own pictures in numeric order, so that 10.jpg follows 2.jpg."""

    def numeric(path: Path) -> list[tuple[int, str]]:
        return [(int(number or 0), text) for number, text in re.findall(r"(\d*)(\D*)", path.stem.lower())]

    return sorted((path for path in folder.glob("[!.]*") if path.suffix.lower() in PICTURE_EXTENSIONS), key=numeric)


def are_frames(pictures: list[Path]) -> bool:
    """Whether their names differ in one number only. Other pictures are each a clip of their own."""
    patterns = {re.sub(r"\d+(?=\D*$)", "\0", path.stem) for path in pictures}
    return len(patterns) == 1 and "\0" in patterns.pop()


def is_still_picture(path: Path) -> bool:
    """By its first bytes, for a file that has no extension."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS):
            return True
    except Image.DecompressionBombError:
        return True
    except (OSError, ValueError, SyntaxError):
        return False


def read_picture(path: Path, size: tuple[int, int] | None = None) -> np.ndarray:
    """Upright uint8 RGB, resized to `(height, width)` if that is given."""
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            stored = Image.open(path, formats=_FORMATS)
        with stored:
            check_size(path, *stored.size)
            picture = ImageOps.exif_transpose(stored)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise AbivirnetError(f"{path} cannot be read as a picture ({error}). Check that it opens.") from None
    if picture.mode.startswith("I;16"):  # converting would clip it to white
        picture = Image.fromarray((np.asarray(picture) >> 8).astype("uint8"))
    picture = picture.convert("RGB")
    return np.asarray(picture.resize(size[::-1]) if size else picture)
