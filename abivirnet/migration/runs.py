"""What earlier releases' runs and models did not record, worked out from what they did."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from abivirnet.base.files import atomic_write
from abivirnet.base.outputs import RECEIPTS_FOLDER, adopt
from abivirnet.metrics.cider import Frequencies
from abivirnet.migration.frames import was_read_alike
from abivirnet.search import END
from abivirnet.video.clip import Clip


def add_missing_receipts(run: Path, outputs: Iterable[str]) -> None:
    """A trained run with no receipts wrote the outputs that it has. Any may have been edited, so copies are kept."""
    if (run / RECEIPTS_FOLDER).exists():
        return
    present = list(filter(Path.is_file, (run / name for name in outputs)))
    for path in present:
        with atomic_write(run / "earlier_results" / path.name) as scratch:
            shutil.copyfile(path, scratch)
    for path in present:
        adopt(path)


def has_outdated_hash(saved: Mapping[str, Any], videos: Iterable[Clip]) -> bool:
    """Whether the hash of a run of d9a357f covers a bundled model, or frames, that this release cannot give again."""
    if "TOKENIZER" in saved:  # a setting ever since
        return False
    return saved.get("INIT_MODEL") == "bundled" or not all(map(was_read_alike, videos))


def was_trained_on(
    model: Path, captions: Mapping[str, Sequence[str]], encode: Callable[[str], list[int]], limit: int
) -> bool:
    """Whether these clips' captions give the n-gram counts that the model has of its train split."""
    encoded = [list(map(encode, texts)) for texts in captions.values()]

    def counted(kept: int) -> Frequencies:
        return Frequencies.of([[*ids, END] if len(ids) <= limit else ids[:kept] for ids in clip] for clip in encoded)

    with np.load(model / "ngrams.npz", allow_pickle=False) as stored:
        # d9a357f kept one token too many of a long caption.
        versions = map(counted, (limit + 1, limit) if encoded else ())
        return any(all(np.array_equal(stored[name], part) for name, part in vars(one).items()) for one in versions)
