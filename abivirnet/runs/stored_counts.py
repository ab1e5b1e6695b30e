"""Each clip's share of a run's scores, kept so that runs can be compared."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from abivirnet._files import digest, read_versioned, reading, write_text
from abivirnet._messages import AbivirnetError
from abivirnet.metrics.clip_counts import ClipCounts
from abivirnet.runs.record import is_run

FORMAT_VERSION = 1


def save_counts(
    folder: Path, split: str, counts: ClipCounts, references: Mapping[str, Sequence[str]], search: Mapping[str, Any]
) -> None:
    stored = {
        "format_version": FORMAT_VERSION,
        "references": digest(sorted((clip, sorted(given)) for clip, given in references.items())),
        "search": search,
        "clips": counts.clips,
        "counts": {kind: rows.tolist() for kind, rows in counts.counts.items()},
    }
    write_text(folder / f"{split}_tallies.json", json.dumps(stored))


def load_counts(folder: Path, split: str) -> tuple[ClipCounts, str, dict[str, Any]]:
    """The counts, a hash of the references, and the search settings."""
    path = folder / f"{split}_tallies.json"
    again = f"Run: abivirnet evaluate --config {folder}/settings.yaml --split {split}"
    if not path.is_file():
        if not is_run(folder):
            raise AbivirnetError(f"{folder} is not a run. Name a run's folder, such as runs/demo.")
        raise AbivirnetError(f"{folder} has not been scored on the {split} split. {again}")
    with reading(path, again):
        stored = read_versioned(path, FORMAT_VERSION)
        counts = ClipCounts(stored["clips"], {kind: np.array(rows, float) for kind, rows in stored["counts"].items()})
        counts.scores()  # fails here, if at all
        return counts, stored["references"], dict(stored["search"])
