"""Video that is not in a file of its own: bytes, an open file, or frames."""

import io
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from tempfile import gettempdir
from typing import IO, Any

import numpy as np

from abivirnet.base.files import PathLike, writing
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.base.scratch import delete_abandoned, scratch_path
from abivirnet.video.clip import Clip
from abivirnet.video.container import open_video
from abivirnet.video.packets import decode_all
from abivirnet.video.pictures import is_still_picture
from abivirnet.video.sizes import check_size

Video = PathLike | bytes | bytearray | memoryview | IO[bytes] | np.ndarray

_NO_NAME = "The video"
_COPIES = "abivirnet-"  # begins their folders' names


def name_of(video: Video) -> str:
    name = video if isinstance(video, (str, os.PathLike)) else getattr(video, "name", None)
    return os.fspath(name) if isinstance(name, (str, os.PathLike)) else _NO_NAME


@contextmanager
def as_clip(video: Video, name: str | None = None) -> Iterator[Clip]:
    """Bytes go to a temporary file for the block, since a clip is read several times. Messages call it `name`."""
    name = name or name_of(video)
    if isinstance(video, (str, os.PathLike)):
        yield Clip(Path(video))
    elif isinstance(video, (bytes, bytearray, memoryview)) or hasattr(video, "read"):
        with scratch_path(Path(gettempdir()), _COPIES) as folder:
            folder.mkdir(mode=0o700)
            path = _copied(video, folder)
            with _renamed(str(path), name):
                yield Clip(path)
    else:
        yield Clip(Path(name), frames=_checked_frames(video))


def delete_abandoned_copies() -> None:
    delete_abandoned(Path(gettempdir()), _COPIES)


def _copied(video: Any, folder: Path) -> Path:
    source = io.BytesIO(video) if isinstance(video, (bytes, bytearray, memoryview)) else video
    try:
        first = source.read(1)
    except (OSError, ValueError) as error:
        raise AbivirnetError(f'The video cannot be read from its file ({error}). Open it with "rb".') from None
    if not isinstance(first, bytes):
        raise AbivirnetError('The video is open as text. Open it with "rb".')
    if not first and getattr(source, "seekable", bool)() and source.tell():
        raise AbivirnetError("The video's file has already been read to its end. Call its seek(0) first.")
    with writing(path := folder / "video"), path.open("wb") as file:
        file.write(first)
        shutil.copyfileobj(source, file)
    if is_still_picture(path) and not _has_several_frames(path):
        return path.rename(path.with_suffix(".png"))  # any picture's extension serves
    return path


def _has_several_frames(path: Path) -> bool:
    """Raw MJPEG and animated PNG begin as a picture does. A photo may hold a second picture, but a smaller one."""
    with suppress(AbivirnetError), open_video(path) as stream:
        sizes = [(frame.width, frame.height) for frame in islice(decode_all(stream, Clip(path)), 2)]
        return len(sizes) == 2 and sizes[0] == sizes[1]
    return False


@contextmanager
def _renamed(path: str, name: str) -> Iterator[None]:
    def rename(record: logging.LogRecord) -> bool:
        record.msg = str(record.msg).replace(path, name)
        return True

    log.addFilter(rename)
    try:
        yield
    except AbivirnetError as error:
        raise AbivirnetError(str(error).replace(path, name)) from None
    finally:
        log.removeFilter(rename)


def _checked_frames(video: object) -> np.ndarray:
    fix = "Give a path, bytes, a file object, or uint8 RGB frames of shape (frames, height, width, 3)."
    try:
        frames = np.asarray(video)
    except ValueError:
        raise AbivirnetError(f"These frames differ in size. {fix}") from None
    if frames.dtype.kind in "OSU":  # not numbers
        raise AbivirnetError(f"This {type(video).__name__} is not one video. {fix} For several, use `caption_all`.")
    if frames.dtype != "uint8" or frames.ndim != 4 or frames.shape[-1] != 3 or not frames.size:
        raise AbivirnetError(f"The video is a {type(video).__name__} of {frames.dtype}, shaped {frames.shape}. {fix}")
    check_size(Path(_NO_NAME), frames.shape[2], frames.shape[1])
    return frames
