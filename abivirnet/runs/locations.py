"""Telling data that has been moved from other data."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from abivirnet.inference.trained_models import BUNDLED
from abivirnet.settings import Settings

_UNDER_ROOT = (
    *("VIDEOS", "CAPTIONS", "ID_MAPPING", "SPLIT_LISTS", "CHARACTER_NAMES"),
    *("FEATURE_FILES", "BACKBONE_WEIGHTS", "EXTRA_DATA", "WORD_VECTORS"),
)


def moved_settings(then: Settings, now: Settings) -> set[str]:
    """Those that differ only in paths whose old place is gone. The run's hash then tells if the data is the same."""
    old = then.model_dump()
    new = now.model_dump()

    def is_same_or_gone(name: str, old_root: Path, new_root: Path) -> bool:
        before = list(_leaves(old[name], old_root))
        after = list(_leaves(new[name], new_root))
        return len(before) == len(after) and all(map(_is_same_or_gone, before, after))

    moved = {name for name in _UNDER_ROOT if is_same_or_gone(name, then.DATA_ROOT_PATH, now.DATA_ROOT_PATH)}
    if then.WORD_VECTORS and now.WORD_VECTORS and then.WORD_VECTORS.name != now.WORD_VECTORS.name:
        moved.discard("WORD_VECTORS")  # the hash does not cover them
    if len(moved) == len(_UNDER_ROOT):
        moved.add("DATA_ROOT_PATH")
    if BUNDLED not in (str(then.INIT_MODEL), str(now.INIT_MODEL)) and is_same_or_gone("INIT_MODEL", Path(), Path()):
        moved.add("INIT_MODEL")
    return {name for name in moved if old[name] != new[name]}


def _leaves(value: Any, root: Path) -> Iterator[object]:
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, (list, tuple)):
        for part in value:
            yield from _leaves(part, root)
    else:
        yield root / value if isinstance(value, Path) else value


def _is_same_or_gone(old: object, new: object) -> bool:
    if not (isinstance(old, Path) and isinstance(new, Path)):
        return old == new
    place, pattern = _before_pattern(old)
    return old == new or (pattern == _before_pattern(new)[1] and not place.exists())


def _before_pattern(path: Path) -> tuple[Path, tuple[str, ...]]:
    """FEATURE_FILES may end in one."""
    start = next((index for index, part in enumerate(path.parts) if "*" in part), len(path.parts))
    return Path(*path.parts[:start]), path.parts[start:]
