"""Knowing a video by its content, so that what is cached of it is found wherever it is moved."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path

from abivirnet.base.files import digest, unless_read_only, write_text
from abivirnet.base.messages import AbivirnetError
from abivirnet.base.outputs import file_hash
from abivirnet.migration.frames import was_left_as_stored
from abivirnet.video.container import open_video
from abivirnet.video.pictures import is_picture_file, pictures_in
from abivirnet.video.source_key import source_key

FORMAT_VERSION = 2

_READ_ANEW = "-2"

# A larger file is known by its size and this many evenly spaced blocks, its first and its last among them.
_BLOCKS = 256
_BLOCK_BYTES = 1 << 16
# An edit to other video moves all the bytes after it. These keep each frame in its place, so the blocks could miss one.
_FIXED_SIZE_CODECS = frozenset({"dnxhd", "dvvideo", "r210", "rawvideo", "v210", "v410"})


def content_hash(source: Path) -> str:
    """Of a file, or of a folder's frames."""
    return digest(list(map(_hash, pictures_in(source) if source.is_dir() else [source])))


def frames_key(source: Path) -> str:
    """That hash, with what more it takes to tell whether the file gives the same frames.

    It gains a hash of every byte where the blocks do not suffice, and a mark where what was cached under the bare hash
    is of frames that were read wrongly.
    """
    key = content_hash(source)
    if source.is_file() and source.stat().st_size > _BLOCKS * _BLOCK_BYTES and _has_fixed_layout(source):
        key += f"-{file_hash(source)}"
    return key + _READ_ANEW if was_left_as_stored(source) else key


def _has_fixed_layout(path: Path) -> bool:
    with suppress(AbivirnetError), open_video(path) as stream:
        return is_picture_file(path) or stream.codec_context.name in _FIXED_SIZE_CODECS
    return False


def content_key(source: Path, cache: Path) -> str:
    """That key, noted in the cache so that a file that stays put is read once."""
    note = cache / "contents" / f"v{FORMAT_VERSION}" / digest(source_key(source))[:32]
    with suppress(OSError, ValueError):
        if re.fullmatch(f"[0-9a-f]{{64}}(-[0-9a-f]{{64}})?({_READ_ANEW})?", key := note.read_text()):
            return key
    try:
        key = frames_key(source)
    except OSError:  # decoding then says why it cannot be read
        return digest(source_key(source))
    with unless_read_only():
        write_text(note, key)
    return key


def _hash(path: Path) -> str:
    size = path.stat().st_size
    content = hashlib.sha256(f"{size}:".encode())
    with path.open("rb") as file:
        if size <= _BLOCKS * _BLOCK_BYTES:
            content.update(file.read())
        else:
            for block in range(_BLOCKS):
                file.seek(block * (size - _BLOCK_BYTES) // (_BLOCKS - 1))
                content.update(file.read(_BLOCK_BYTES))
    return content.hexdigest()
