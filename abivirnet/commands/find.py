"""`abivirnet find`: the moments in a library that fit a sentence, or that look like a picture or a clip."""

import json
import os
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from abivirnet.base.files import PathLike
from abivirnet.base.messages import AbivirnetError, log, on_one_line, some_of
from abivirnet.data.clip_ids import MEDIA_EXTENSIONS
from abivirnet.library.clips import cut_clips
from abivirnet.library.database import Library
from abivirnet.library.finding import Finder, Found, Hit
from abivirnet.library.listing import count_videos_and_cues
from abivirnet.video.in_memory import Video, as_clip


def find(
    query: Video,
    library: PathLike | None = None,
    top: int = 10,
    output: PathLike | None = None,
    weights: Mapping[str, PathLike] | None = None,
    overwrite: bool = False,
) -> list[Hit]:
    """Up to `top` moments, best first, each with `video`, `start`, `end`, `caption` and `score`. None if nothing fits.

    `query` is a sentence, or a picture or clip in any form that `caption` takes. A string counts as a file if it ends
    as a picture's or a video's name does. With `output`, each hit is also cut into a clip in that folder.
    """
    opened = Library.open(library)
    if others := set(weights or ()) - {"siglip"}:
        raise AbivirnetError(f"Searching does not use {min(others)}. Give --weights only siglip=PATH.")
    siglip = (weights or {}).get("siglip")
    finder = _finder(Library(opened.folder.absolute()), Path(siglip).absolute() if siglip else None)
    if isinstance(query, str) and Path(query).suffix.lower() not in MEDIA_EXTENSIONS:
        found = finder.by_sentence(query, top)
    else:
        with as_clip(query) as clip:
            found = finder.by_example(clip, top)
    if not found:
        _report_nothing(opened)
    elif output is not None:
        cut_clips(opened, [one.moment for one in found], Path(output), overwrite)
    else:
        _report_missing(found)
    return [one.hit(_as_typed(one.moment.video.path)) for one in found]


def find_lines(query: list[str], format: str = "text", **keywords: object) -> Iterator[str]:
    for hit in find(" ".join(query), **keywords):  # type: ignore[arg-type]
        if format == "jsonl":
            yield json.dumps(hit._asdict())
        else:
            yield f"{on_one_line(hit.video)}\t{hit.start:g}\t{hit.end:g}\t{on_one_line(hit.caption)}\t{hit.score:.3f}"


@lru_cache(maxsize=1)  # so that a program's later queries find the model loaded
def _finder(library: Library, weights: Path | None) -> Finder:
    return Finder(library, weights)


def _as_typed(path: Path) -> str:
    here = Path.cwd().resolve()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def _report_nothing(library: Library) -> None:
    with library.reading() as database:
        videos, cues = count_videos_and_cues(database)
    log.warning(f"Nothing fits, among the {cues:,} cue(s) of {videos:,} video(s) in {library.folder}.")


def _report_missing(found: list[Found]) -> None:
    paths = dict.fromkeys(str(one.moment.video.path) for one in found)
    if missing := [path for path in paths if not os.path.exists(path)]:  # noqa: PTH110
        log.warning(f"Not there any more: {some_of(missing)}. If they have moved, describe their new folder.")
