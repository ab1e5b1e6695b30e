"""`abivirnet describe`: which videos to do, which are already done, and where their descriptions go."""

import hashlib
import json
import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from abivirnet._errors import AbivirnetError
from abivirnet._files import PathLike, as_list, atomic_write, write_text
from abivirnet._progress import log, progress
from abivirnet.data.clip_ids import list_files
from abivirnet.data.feature_store import source_key
from abivirnet.pipeline.models import BUNDLED, Models, model_digest
from abivirnet.pipeline.narration import Incomplete, Narrator
from abivirnet.pipeline.spreading import in_order, spread
from abivirnet.report.cues import Cue, json_lines, srt_lines, vtt_lines
from abivirnet.report.pages import player_lines
from abivirnet.report.text import DESCRIPTION_FORMATS
from abivirnet.video.container import VIDEO_EXTENSIONS

FORMAT_VERSION = 1  # of the cached descriptions; raise it when a video would be cut or merged differently
BUNDLED_FRAMES_PER_SECOND = 0.6  # it was trained on 2 to 6 frames of clips of 10 to 30 seconds

Described = Iterable[tuple[str, list[Cue]]]


def describe(
    videos: PathLike | Iterable[PathLike], output: PathLike | None = None, model: Models = BUNDLED, **options: Any
) -> dict[str, list[Cue]]:
    """Each video's cues, which are also written to `output` if that is given.

    `options` are the command's `format`, `frames_per_second`, `cache` and `scheduler`, and `VideoCaptioner`'s.
    A video that cannot be read is logged as an error and left out.
    """
    layout, files, found = options.pop("format", None), _find(videos), {}

    def kept(described: Described) -> Described:
        for video, cues in described:
            found[video] = cues
            yield video, cues

    described = _describe_all(files, model=model, **options)
    if output is None:
        return dict(described)
    _save(kept(described), files, output, layout)
    return found


def description_lines(
    videos: Iterable[PathLike], output: PathLike | None, format: str | None, **options: Any
) -> Iterator[str]:
    """What the command prints: the descriptions, unless they go to `output`."""
    files = _find(videos)
    described = _describe_all(files, **options)
    if output is not None:
        _save(described, files, output, format)
    else:
        layout = format or ("vtt" if len(files) == 1 and not files.is_collection else "jsonl")
        _check_fits(layout, files)
        yield from _lines(described, layout, Path())


class _Files(dict[Path, Path]):
    """Each video, and its path within the folder that it was found in."""

    is_collection = False


def _find(videos: PathLike | Iterable[PathLike]) -> _Files:
    files = _Files()
    for path in map(Path, as_list(videos)):
        if not path.is_dir():
            files[path] = Path(path.name)
            continue
        files.is_collection = True
        if not (inside := list_files(path, VIDEO_EXTENSIONS)):
            log.error(f"{path} holds no video. Check the path. Skipped.")
        files.update({video: video.relative_to(path) for video in inside})
    files.is_collection |= len(files) > 1
    return files


def _describe_all(
    files: _Files,
    model: Models,
    frames_per_second: float | None = None,
    cache: PathLike = "cache",
    scheduler: str | None = None,
    **options: Any,
) -> Described:
    """Yields in order. A collection's videos are each stored as soon as they are done, and not done again."""
    if frames_per_second is None and as_list(model) == [BUNDLED]:
        frames_per_second = BUNDLED_FRAMES_PER_SECOND
    if frames_per_second is not None and not 0 < frames_per_second < math.inf:
        raise AbivirnetError(f"The frames per second cannot be {frames_per_second:g}. Give a number above 0.")
    identity = [
        model_digest(model),
        frames_per_second,
        sorted(item for item in options.items() if item[0] != "weights"),
    ]
    stored = {
        video: _cache_file(Path(cache), identity, video) for video in files if files.is_collection and video.is_file()
    }
    done = {video for video, path in stored.items() if _read_cached(path) is not None}
    if files.is_collection:
        log.info(f"{len(done):,} video(s) already described, {len(files) - len(done):,} to do.")
    to_do = [video for video in files if video not in done]

    def described() -> Iterator[tuple[int, list[Cue] | AbivirnetError]]:
        results = spread(Narrator({"model": model, **options}, frames_per_second), to_do, scheduler)
        for index, cues in progress(results, "Videos", "video", len(to_do)) if files.is_collection else results:
            if to_do[index] in stored and not isinstance(cues, (AbivirnetError, Incomplete)):
                write_text(stored[to_do[index]], json.dumps(list(map(asdict, cues))))
            yield index, cues

    with closing(in_order(described())) as new:
        for video in files:
            cues = _read_cached(stored[video]) or [] if video in done else next(new)
            if isinstance(cues, AbivirnetError):
                log.error(f"{cues} Skipped.")
            else:
                yield os.fspath(video), cues


def _cache_file(cache: Path, identity: object, video: Path) -> Path:
    digest = hashlib.sha256(json.dumps([identity, source_key(video)]).encode()).hexdigest()
    return cache / "descriptions" / f"v{FORMAT_VERSION}" / f"{digest[:32]}.json"


def _read_cached(path: Path) -> list[Cue] | None:
    with suppress(OSError, ValueError, TypeError):  # then the video is described again
        return [Cue(**cue) for cue in json.loads(path.read_text())]
    return None


def _save(described: Described, files: _Files, output: PathLike, layout: str | None) -> None:
    path, names = Path(output), ", ".join(f".{name}" for name in DESCRIPTION_FORMATS)
    if layout not in (None, *DESCRIPTION_FORMATS):
        raise AbivirnetError(f"There is no format {layout!r}. Use one of {', '.join(DESCRIPTION_FORMATS)}.")
    if path.is_dir() or os.fspath(output).endswith(("/", os.sep)) or not path.suffix:
        targets = _file_for_each(files, path, layout or "vtt")
        path.mkdir(parents=True, exist_ok=True)
        for video, cues in described:
            target, one = targets[Path(video)], [(video, cues)]
            if not target.exists():
                _write(one, target, layout or "vtt")
            elif target.read_text("utf-8", "replace") != "\n".join([*_lines(one, layout or "vtt", target.parent), ""]):
                log.warning(f"{target} differs, and is kept: it may hold your corrections. Delete it to have it anew.")
        return
    by_name = {"htm": "html"}.get(path.suffix[1:].lower(), path.suffix[1:].lower())
    if by_name not in DESCRIPTION_FORMATS or layout not in (None, by_name):
        raise AbivirnetError(f"Cannot write {path}. End its name with {f'.{layout}' if layout else f'one of {names}'}.")
    _check_fits(by_name, files)
    _write(described, path, by_name)


def _file_for_each(files: _Files, folder: Path, layout: str) -> dict[Path, Path]:
    """`film.descriptions.vtt`, so that a film's own subtitles are safe. Names that differ by extension keep it."""
    stems = Counter(name.with_suffix("") for name in files.values())
    targets: dict[Path, Path] = {}
    for video, name in files.items():
        target = folder / f"{name if stems[name.with_suffix('')] > 1 else name.with_suffix('')}.descriptions.{layout}"
        if targets.setdefault(target, video) != video:
            raise AbivirnetError(f"{targets[target]} and {video} would both be {target}. Name a folder above both.")
    return {video: target for target, video in targets.items()}


def _check_fits(layout: str, files: _Files) -> None:
    if layout in ("vtt", "srt") and len(files) > 1:
        raise AbivirnetError(
            f"One .{layout} file holds one video, and there are {len(files):,}. "
            "Give --output a folder, or a .jsonl or .html file."
        )


def _write(described: Described, path: Path, layout: str) -> None:
    """The file is opened before the work starts, and is left as it was if no video could be described."""
    count = 0

    def counted() -> Described:
        nonlocal count
        for count, one in enumerate(described, 1):  # noqa: B007 (read after the loop)
            yield one

    with atomic_write(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in _lines(counted(), layout, path.parent))
        if not count:
            raise AbivirnetError(f"No video could be described, so {path} was not written.")
    log.info(f"Wrote {path}.")


def _lines(described: Described, layout: str, folder: Path) -> Iterator[str]:
    if layout == "html":
        if descriptions := dict(described):
            yield from player_lines(descriptions, folder)
        return
    for video, cues in described:
        yield from json_lines(video, cues) if layout == "jsonl" else {"vtt": vtt_lines, "srt": srt_lines}[layout](cues)
