"""Stores each clip's share of a run's scores, and compares runs by them."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from abivirnet._errors import AbivirnetError
from abivirnet._files import PathLike, as_list, read_text, write_text
from abivirnet._progress import log
from abivirnet.data.splits import split_name
from abivirnet.metrics.tallies import Tallies, interval, paired_p_value
from abivirnet.pipeline.runs import run_settings

FORMAT_VERSION = 1


def save_tallies(
    folder: Path, split: str, tallies: Tallies, references: Mapping[str, Sequence[str]], search: Mapping[str, Any]
) -> None:
    in_order = sorted((clip, sorted(given)) for clip, given in references.items())
    stored = {
        "format_version": FORMAT_VERSION,
        "references": hashlib.sha256(json.dumps(in_order).encode()).hexdigest(),
        "search": search,
        "clips": tallies.clips,
        "counts": {kind: counts.tolist() for kind, counts in tallies.counts.items()},
    }
    write_text(folder / f"{split}_tallies.json", json.dumps(stored))


def _load_tallies(folder: Path, split: str) -> tuple[Tallies, str, dict[str, Any]]:
    path, again = (
        folder / f"{split}_tallies.json",
        f"abivirnet evaluate --config {folder}/settings.yaml --split {split}",
    )
    if not path.is_file():
        if not run_settings(folder):
            raise AbivirnetError(f"{folder} is not a run. Name a run's folder, such as runs/demo.")
        raise AbivirnetError(f"{folder} has not been scored on the {split} split. Run: {again}")
    try:
        stored = json.loads(read_text(path))
        if stored["format_version"] > FORMAT_VERSION:
            raise AbivirnetError(f"{path} has a format newer than this release. Upgrade abivirnet.")
        tallies = Tallies(stored["clips"], {kind: np.array(rows, float) for kind, rows in stored["counts"].items()})
        tallies.scores()
        return tallies, stored["references"], dict(stored["search"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise AbivirnetError(f"{path} is damaged. Run: {again}") from None


def compare(runs: PathLike | Iterable[PathLike], split: str = "test") -> dict[str, Any]:
    """Each run's scores with 95% intervals, their difference from the first run's, and its paired bootstrap p-value."""
    split, folders = split_name(split), [Path(run) for run in as_list(runs)]
    folders = [
        folder.parent if folder.name == "model" and run_settings(folder.parent) else folder for folder in folders
    ]
    tallies, references, searches = zip(*(_load_tallies(folder, split) for folder in folders), strict=True)
    for folder, digest in zip(folders, references, strict=True):
        if digest != references[0]:
            raise AbivirnetError(
                f"{folders[0]} and {folder} were scored on different {split} clips or references, so they cannot be "
                "paired. Give both the same CAPTIONS and split settings."
            )
    scores, resampled = [one.scores() for one in tallies], [one.bootstrap() for one in tallies]
    names = [name for name in scores[0] if all(name in other for other in scores)]
    if lacking := sorted(set().union(*scores) - set(names)):
        log.warning(f"Left out {', '.join(lacking)}, which not every run has.")
    settings = [run_settings(folder) | search for folder, search in zip(folders, searches, strict=True)]
    differing = [key for key in settings[0] if any(other.get(key) != settings[0][key] for other in settings)]

    def result(run: int, name: str) -> dict[str, float]:
        low, high = interval(resampled[run][name])
        p = paired_p_value(resampled[run][name], resampled[0][name])
        against_first = {"difference": scores[run][name] - scores[0][name], "p": p} if run else {}
        return {"score": scores[run][name], "low": low, "high": high, **against_first}

    columns = [
        {
            "run": str(folder),
            "settings": {key: settings[run].get(key) for key in differing if key != "STORE_PATH"},
            "scores": {name: result(run, name) for name in names},
        }
        for run, folder in enumerate(folders)
    ]
    return {"split": split, "clips": len(tallies[0].clips), "runs": columns}
