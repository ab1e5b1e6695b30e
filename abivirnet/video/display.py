"""Turns a stream's frames into pictures as a player shows them."""

import math
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.sidedata.sidedata import Type
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from abivirnet.video.aperture import hidden_margins
from abivirnet.video.container import stored_size
from abivirnet.video.fields import deinterlaced
from abivirnet.video.hdr import is_hdr, tone_mapped
from abivirnet.video.matrices import has_rare_matrix, to_rgb
from abivirnet.video.sizes import reduction

Size = tuple[int, int] | tuple[None, None]

_UNSPECIFIED = 2  # matrices, as ITU-T H.273 numbers them
_SCALERS_MATRICES = {0, 1, _UNSPECIFIED, 4, 5, 6, 7, 9}


class Display:
    """Converts one stream's frames to upright RGB with square pixels, all at the size that the stream starts with.

    Unless `whole`, frames beyond 8K are reduced. So are those whose shorter side is over `most_lines`.
    """

    def __init__(self, stream: av.VideoStream, whole: bool = False, most_lines: int | None = None) -> None:
        width, height = stored_size(stream)
        stated = stream.sample_aspect_ratio or Fraction(1)
        pixel_shape = min(max(Fraction(stated.numerator, stated.denominator), Fraction(1, 4)), Fraction(4))
        factor = Fraction(1 if whole else reduction(width, height))
        if most_lines:
            factor = max(factor, Fraction(min(width, height), most_lines))
        size = max(1, round(width * pixel_shape / factor)), math.ceil(height / factor)
        self._size = size if height else (None, None)
        self._margins = hidden_margins(stream)
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> np.ndarray:
        picture = self._shown(deinterlaced(frame), self._size, "BILINEAR")
        if is_mirrored(frame):
            return _transformed(picture, _display_matrix(frame))
        return np.rot90(picture, round(frame.rotation / 90))

    def glance(self, frame: av.VideoFrame, size: Size) -> np.ndarray:
        """At about a small size, in which the fields blend, and not turned upright."""
        return self._shown(frame, size, "AREA")

    def _shown(self, frame: av.VideoFrame, size: Size, interpolation: str) -> np.ndarray:
        width, height = size

        def converted(format: str, **options: Any) -> np.ndarray:
            options |= {"src_colorspace": _assumed_matrix(frame), "interpolation": interpolation, "threads": 1}
            return self._reformatter.reformat(frame, width, height, format, **options).to_ndarray()

        if has_rare_matrix(frame):
            # With one matrix on both sides, the planes are only resized.
            planes = converted("yuv444p16le", dst_colorspace=_assumed_matrix(frame), dst_color_range=ColorRange.MPEG)
            deep = to_rgb(planes, frame)
            picture = tone_mapped(deep, frame) if is_hdr(frame) else (deep >> 8).astype("uint8")
        elif is_hdr(frame):
            picture = tone_mapped(converted("rgb48le"), frame)
        elif has_alpha(frame):
            return self._margins.cut(on_white(converted("rgba")))
        else:
            picture = converted("rgb24")
        if has_alpha(frame):
            picture = on_white(np.dstack([picture, converted("rgba")[..., 3]]))
        return self._margins.cut(picture)


def _assumed_matrix(frame: av.VideoFrame) -> Colorspace | None:
    """None where the scaler can go by the frame's tag."""
    if frame.colorspace in _SCALERS_MATRICES:
        return Colorspace.ITU709 if is_untagged_hd(frame) else None
    return Colorspace.ITU709 if _is_hd(frame) else Colorspace.ITU601


def is_untagged_hd(frame: av.VideoFrame) -> bool:
    """Players take it for BT.709, and smaller video for BT.601."""
    is_yuv = frame.format.name.startswith(("yuv", "nv", "yuyv", "uyvy"))
    return _is_hd(frame) and frame.colorspace == _UNSPECIFIED and is_yuv


def _is_hd(frame: av.VideoFrame) -> bool:
    return max(frame.width, frame.height) >= 1280 or min(frame.width, frame.height) > 576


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
