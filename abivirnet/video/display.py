"""Turns a stream's frames into pictures as a player shows them."""

import math
from fractions import Fraction

import av
import numpy as np
from av.sidedata.sidedata import Type
from av.video.reformatter import Colorspace, VideoReformatter

from abivirnet.video.container import stored_size
from abivirnet.video.hdr import is_hdr, tone_mapped
from abivirnet.video.sizes import reduction

_UNSPECIFIED = 2  # in ITU-T H.273


class Display:
    """Converts one stream's frames to upright RGB with square pixels, all at the size that the stream starts with.

    Unless `whole`, frames beyond 8K are reduced. So are those whose shorter side is over `most_lines`.
    """

    def __init__(self, stream: av.VideoStream, whole: bool = False, most_lines: int | None = None) -> None:
        width, height = stored_size(stream)
        pixel_shape = min(max(Fraction(stream.sample_aspect_ratio or 1), Fraction(1, 4)), Fraction(4))
        factor = Fraction(1 if whole else reduction(width, height))
        if most_lines:
            factor = max(factor, Fraction(min(width, height), most_lines))
        size = max(1, round(width * pixel_shape / factor)), math.ceil(height / factor)
        self._size = size if height else (None, None)
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> np.ndarray:
        if is_hdr(frame):
            picture = tone_mapped(self._converted(frame, "rgb48le"), frame)
        elif has_alpha(frame):
            picture = on_white(self._converted(frame, "rgba"))
        else:
            picture = self._converted(frame, "rgb24")
        if is_mirrored(frame):
            return _transformed(picture, _display_matrix(frame))
        return np.rot90(picture, round(frame.rotation / 90))

    def _converted(self, frame: av.VideoFrame, format: str) -> np.ndarray:
        colorspace = Colorspace.ITU709 if is_untagged_hd(frame) else None
        width, height = self._size
        return self._reformatter.reformat(frame, width, height, format, colorspace, threads=1).to_ndarray()


def is_untagged_hd(frame: av.VideoFrame) -> bool:
    """Players take it for BT.709, and smaller video for BT.601."""
    is_hd = max(frame.width, frame.height) >= 1280 or min(frame.width, frame.height) > 576
    return is_hd and frame.colorspace == _UNSPECIFIED and frame.format.name.startswith(("yuv", "nv", "yuyv", "uyvy"))


def has_alpha(frame: av.VideoFrame) -> bool:
    return any(component.is_alpha for component in frame.format.components)


def on_white(rgba: np.ndarray) -> np.ndarray:
    """The colours that are stored under what is transparent can be anything."""
    ink = (255 - rgba[..., :3]).astype("uint16") * rgba[..., 3:]
    return (255 - (ink + 127) // 255).astype("uint8")


def is_mirrored(frame: av.VideoFrame) -> bool:
    (a, b), (c, d) = _display_matrix(frame)
    return bool(a * d - b * c < 0)


def _display_matrix(frame: av.VideoFrame) -> np.ndarray:
    """It takes the point `(x, y)` to `(x, y) @ matrix`."""
    stored = frame.side_data.get(Type.DISPLAYMATRIX)
    return np.eye(2) if stored is None else np.frombuffer(bytes(stored), "int32").reshape(3, 3)[:2, :2].astype(float)


def _transformed(picture: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    if abs(matrix[0, 1]) > abs(matrix[0, 0]):
        picture = picture.swapaxes(0, 1)
        matrix = matrix[::-1]
    across, down = np.where(matrix.diagonal() < 0, -1, 1)
    return picture[::down, ::across]
