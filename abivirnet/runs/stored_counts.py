"""Each clip's share of a run's scores, kept so that runs can be compared."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from abivirnet.base.files import digest, read_versioned, reading
from abivirnet.base.messages import AbivirnetError
from abivirnet.metrics.clip_counts import ClipCounts
from abivirnet.runs.identity import is_run

FORMAT_VERSION = 1


def counts_text(counts: ClipCounts, references: Mapping[str, Sequence[str]], search: Mapping[str, Any]) -> str:
    stored = {
        "format_version": FORMAT_VERSION,
        "references": digest(sorted((clip, sorted(given)) for clip, given in references.items())),
        "search": search,
        "tokenizer": counts.tokenizer,
        "clips": counts.clips,
        "counts": {kind: rows.tolist() for kind, rows in counts.counts.items()},
    }
    return json.dumps(stored)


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
        by_kind = {kind: np.array(rows, float) for kind, rows in stored["counts"].items()}
        # Where it is not stated, METEOR shows that Java was there.
        tokenizer = stored.get("tokenizer", "stanford" if "METEOR" in by_kind else "nltk")
        counts = ClipCounts(stored["clips"], by_kind, tokenizer)
        counts.scores()  # fails here, if at all
        return counts, stored["references"], dict(stored["search"])
