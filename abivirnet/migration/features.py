"""Release d9a357f named a clip's features after the video's path, in a folder that named no precision."""

import os
from collections.abc import Callable
from pathlib import Path

from abivirnet.base.files import atomic_write, digest, unless_read_only
from abivirnet.migration.frames import was_read_alike
from abivirnet.video.clip import Clip
from abivirnet.video.source_key import source_key

EARLIER_PRECISIONS = (None,)
earlier_clip_key = source_key  # also in the record of a motion network's run


def earlier_name(clip: Clip) -> str:
    return digest([*source_key(clip.path), clip.span or ""])[:32]


def find_features(path: Path, clip: Clip, is_whole: Callable[[Path], bool]) -> Path | None:
    """`path`, if it is whole. A file that has the clip's earlier name gets this one too."""
    if is_whole(path):
        return path
    if not path.parent.is_dir():
        return None
    earlier = path.with_stem(earlier_name(clip))
    if not (is_whole(earlier) and was_read_alike(clip)):
        return None
    with unless_read_only():
        with atomic_write(path) as scratch:
            try:
                os.link(earlier, scratch)
            except OSError:  # not every file system has links
                scratch.write_bytes(earlier.read_bytes())
        return path
    return earlier
