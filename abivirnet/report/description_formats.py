"""Every format of `abivirnet describe`, and the files that they are written to."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from abivirnet.base.files import PathLike
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.base.outputs import file_hash, read_receipts, replacing, write_output
from abivirnet.report.collection import PageOptions, collection_lines
from abivirnet.report.cues import Described, json_lines, srt_lines, vtt_lines
from abivirnet.report.origins import Origin, Standing


class Format(NamedTuple):
    lines: Callable[[Described, Path, PageOptions], Iterable[str]]  # for a file in that folder
    holds_one_video: bool


DESCRIPTION_FORMATS = {
    "vtt": Format(lambda described, *_: (line for _, cues in described for line in vtt_lines(cues)), True),
    "srt": Format(lambda described, *_: (line for _, cues in described for line in srt_lines(cues)), True),
    "jsonl": Format(lambda described, *_: json_lines(described), False),
    "html": Format(collection_lines, False),
}


def description_format(name: str, videos: int = 1) -> Format:
    if name not in DESCRIPTION_FORMATS:
        raise AbivirnetError(f"There is no format {name!r}. Use one of {', '.join(DESCRIPTION_FORMATS)}.")
    if DESCRIPTION_FORMATS[name].holds_one_video and videos > 1:
        raise AbivirnetError(
            f"One .{name} file holds one video, and there are {videos:,}. "
            "Give --output a folder, or a .jsonl or .html file."
        )
    return DESCRIPTION_FORMATS[name]


def save_descriptions(
    described: Described,
    names: Mapping[Path, Path],
    output: PathLike,
    name: str | None,
    page: PageOptions,
    overwrite: bool,
) -> None:
    """Writes one file, or a file for each video in a folder. `names` gives each video's path in that folder."""
    path = Path(output)
    if path.is_dir() or os.fspath(output).endswith(("/", os.sep)) or not path.suffix:
        chosen = description_format(name or "vtt")
        targets = _file_for_each(names, path, name or "vtt")
        path.mkdir(parents=True, exist_ok=True)
        _write_each(described, targets, chosen, page, overwrite)
        return
    extension = {"htm": "html"}.get(path.suffix[1:].lower(), path.suffix[1:].lower())
    if extension not in DESCRIPTION_FORMATS or name not in (None, extension):
        endings = f".{name}" if name else "one of " + ", ".join(f".{known}" for known in DESCRIPTION_FORMATS)
        raise AbivirnetError(f"Cannot write {path}. End its name with {endings}.")
    _write(iter(described), path, description_format(extension, len(names)), page, overwrite)


def _file_for_each(names: Mapping[Path, Path], folder: Path, extension: str) -> dict[Path, Path]:
    """`film.descriptions.vtt`, so that a film's own subtitles are safe. Names that differ by extension keep it."""
    stems = Counter(str(name.with_suffix("")).casefold() for name in names.values())
    targets: dict[Path, Path] = {}
    for video, name in names.items():
        stem = name if stems[str(name.with_suffix("")).casefold()] > 1 else name.with_suffix("")
        target = folder / f"{stem}.descriptions.{extension}"
        if targets.setdefault(target, video) != video:
            raise AbivirnetError(f"{targets[target]} and {video} would both be {target}. Name a folder above both.")
    return {video: target for target, video in targets.items()}


def _write_each(
    described: Described, targets: Mapping[Path, Path], chosen: Format, page: PageOptions, overwrite: bool
) -> None:
    origins = {video: Origin(video, captioner="") for video in targets}
    corrected = set() if overwrite else {video for video in targets if _is_corrected(targets[video], origins[video])}
    if corrected:
        log.info(f"{len(corrected):,} file(s) have your corrections, and are kept.")
    for video, cues in described:
        if Path(video) in corrected:
            continue
        target = targets[Path(video)]
        text = "".join(f"{line}\n" for line in chosen.lines([(video, cues)], target.parent, page))
        is_same = target.is_file() and target.read_text("utf-8", "replace") == text
        try:
            write_output(target, text, overwrite or is_same, origins[Path(video)].receipt())
        except AbivirnetError as error:
            log.error(f"{error} Skipped.")
        else:
            if not is_same:
                log.info(f"Wrote {target}.")


def _is_corrected(target: Path, origin: Origin) -> bool:
    receipts = read_receipts(target) if target.exists() else []
    return bool(receipts) and origin.standing(str(target), file_hash(target), receipts) is Standing.USERS


def _write(described: Iterator, path: Path, chosen: Format, page: PageOptions, overwrite: bool) -> None:
    """The file is opened before the work starts, and is left as it was if no video could be described."""
    with replacing(path, overwrite) as scratch, scratch.open("w", encoding="utf-8") as file:
        if not (first := list(islice(described, 1))):
            raise AbivirnetError(f"No video could be described, so {path} was not written.")
        file.writelines(f"{line}\n" for line in chosen.lines(chain(first, described), path.parent, page))
    log.info(f"Wrote {path}.")
