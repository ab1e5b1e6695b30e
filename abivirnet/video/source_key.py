"""Telling, without reading it, that a video may have changed."""

from pathlib import Path

from abivirnet.base.files import file_key
from abivirnet.video.pictures import pictures_in


def source_key(source: Path) -> list[object]:
    """What changes whenever a file, or a picture in a folder of frames, does, or is moved."""
    if source.is_dir():
        return [source_key(picture) for picture in pictures_in(source)]
    return file_key(source)
