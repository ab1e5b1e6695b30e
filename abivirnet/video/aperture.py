"""The edges that a container tells players to hide: a MOV's clean aperture, or Matroska's crop."""

import io
import struct
from contextlib import suppress
from typing import NamedTuple

import av
import numpy as np

from abivirnet.video.container import stored_size

_CLAP_BOX = struct.pack(">I4s", 40, b"clap")


class Margins(NamedTuple):
    """As parts of the frame's height and width, so that they hold at any size."""

    top: float = 0
    bottom: float = 0
    left: float = 0
    right: float = 0

    def cut(self, picture: np.ndarray) -> np.ndarray:
        height, width = picture.shape[:2]
        rows = slice(round(self.top * height), height - round(self.bottom * height))
        columns = slice(round(self.left * width), width - round(self.right * width))
        return picture[rows, columns] if picture[rows, columns].size else picture


def hidden_margins(stream: av.VideoStream) -> Margins:
    width, height = stored_size(stream)
    if not (width and height):
        return Margins()
    top, bottom, left, right = _hidden_pixels(stream)
    return Margins(top / height, bottom / height, left / width, right / width)


def _hidden_pixels(stream: av.VideoStream) -> tuple[int, ...]:
    side_data = getattr(stream.codec_context, "coded_side_data", None)
    if side_data is not None:
        return struct.unpack_from("<4I", side_data.get("frame_cropping", bytes(16)))
    # PyAV 18 does not show what FFmpeg has read, but does let it write that again.
    _, found, box = _as_empty_movie(stream).partition(_CLAP_BOX)
    if not found:
        return 0, 0, 0, 0
    shown_width, shown_height, across, down = (part / whole for part, whole in struct.iter_unpack(">iI", box[:32]))
    width, height = stored_size(stream)
    spare_rows = (height - shown_height) / 2
    spare_columns = (width - shown_width) / 2
    return tuple(map(round, (spare_rows + down, spare_rows - down, spare_columns + across, spare_columns - across)))


def _as_empty_movie(stream: av.VideoStream) -> bytes:
    if stream.container.format.name.startswith(("mov", "matroska")):
        for layout in ("mov", "mp4"):  # each takes codecs that the other refuses
            file = io.BytesIO()
            with suppress(av.FFmpegError, ValueError):
                with av.open(file, "w", layout, container_options={"movflags": "empty_moov"}) as output:
                    output.add_stream_from_template(stream, opaque=True)
                    output.start_encoding()
                return file.getvalue()
    return b""
