"""`abivirnet pretrain-motion`: from folders of actions to a trained motion network and its accuracy."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from abivirnet.backbones.motion.backbone import DESCRIPTORS
from abivirnet.backbones.motion.folder import FORMAT_VERSION
from abivirnet.base.files import PathLike, as_json, as_list, digest
from abivirnet.base.messages import AbivirnetError, log, progress
from abivirnet.base.options import checked, given
from abivirnet.base.outputs import write_output
from abivirnet.base.runtime import choose_runtime
from abivirnet.data.corpora.actions import Actions, read_actions
from abivirnet.data.features.extraction import read_clip
from abivirnet.data.features.identity import content_key
from abivirnet.migration.features import earlier_clip_key
from abivirnet.migration.motion import with_earlier_defaults
from abivirnet.runs.folder import check_outputs, claim
from abivirnet.runs.motion_record import MotionRecord
from abivirnet.training.plan import MotionKeywords, MotionPlan
from abivirnet.video.clip import Clip

_SCORES_FILE = "test_scores.json"

KeyOf = Callable[[Path], object]


def pretrain_motion(
    datasets: PathLike | Iterable[PathLike],
    output: PathLike = "runs/motion",
    *,
    splits: Mapping[str, PathLike] | None = None,
    split_number: int = 1,
    cache: PathLike = "cache",
    overwrite: bool = False,
    **options: Unpack[MotionKeywords],
) -> dict[str, dict[str, float]]:
    """Trains the motion network, or resumes training. Returns each dataset's test accuracy and chance level.

    The arguments are the command's flags. `splits` maps a dataset's folder name to its split files.
    """
    plan = checked(MotionPlan, given(options))
    folder = Path(output)
    check_outputs(folder, [_SCORES_FILE], overwrite)
    found = _read_all(list(map(Path, as_list(datasets))), splits or {}, split_number)
    key_of = partial(content_key, cache=Path(cache))
    record = _record(plan, found, key_of, FORMAT_VERSION)
    if not overwrite:
        record = _released_record(folder, given(options), found, key_of) or record
    if plan.batch_size == 1 and record.version > 1:
        raise AbivirnetError("--batch-size must be at least 2, since the network normalises over each batch.")

    def read(path: Path) -> np.ndarray:
        return read_clip(DESCRIPTORS, Clip(path), Path(cache, "features"))

    with claim(folder, record, overwrite) as place:
        found = [_readable(dataset, read) for dataset in found]
        runtime = choose_runtime()
        from abivirnet.training.motion import accuracies, fit_motion

        if place:
            fit_motion(found, read, record.plan, place, runtime.jit, record.version)
    if not place:
        log.info(f"{folder} is already trained on these clips. Add --overwrite to train again.")
    right = accuracies(folder, found, "test", read)
    scores = {
        dataset.name: {
            "accuracy": right[dataset.name],
            "chance": 100 / len(dataset.classes),
            "clips": len(dataset.splits["test"]),
        }
        for dataset in found
    }
    write_output(folder / _SCORES_FILE, as_json(scores), overwrite)
    log.info(f'To use the network, set BACKBONE_WEIGHTS = {{"motion": "{folder.absolute().as_posix()}"}}.')
    return scores


def _record(plan: MotionPlan, datasets: Sequence[Actions], key_of: KeyOf, version: int) -> MotionRecord:
    keys = [[(key_of(path), label) for path, label in clips] for one in datasets for clips in one.splits.values()]
    return MotionRecord(plan, digest(keys), version)


def _released_record(
    folder: Path, options: dict[str, Any], datasets: Sequence[Actions], key_of: KeyOf
) -> MotionRecord | None:
    """If the same command began this run in format 1, which it then keeps."""
    plan = checked(MotionPlan, with_earlier_defaults(options))
    records = (_record(plan, datasets, one, 1) for one in (key_of, earlier_clip_key))
    found = next((record for record in records if not record.differences(folder)), None)
    if found:
        log.warning(f"{folder} has a network of version 0.1.0, which learns poorly. Add --overwrite to train anew.")
    return found


def _read_all(folders: Sequence[Path], splits: Mapping[str, PathLike], number: int) -> list[Actions]:
    if missing := [folder for folder in folders if not folder.is_dir()]:
        raise AbivirnetError(f"{missing[0]} is not a folder. Name datasets, and give options as in --max-updates 30.")
    names = [folder.resolve().name for folder in folders]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise AbivirnetError(f"Two datasets' folders are called {twice[0]}. Rename one, or give it once.")
    if unknown := splits.keys() - set(names):
        raise AbivirnetError(f"--splits names {min(unknown)}, which is none of {', '.join(names)}.")
    return [
        read_actions(folder, Path(splits[name]) if name in splits else None, number)
        for folder, name in zip(folders, names, strict=True)
    ]


def _readable(dataset: Actions, read: Callable[[Path], object]) -> Actions:
    """Caches the descriptors. A clip that cannot be read is reported and left out."""
    paths = [path for clips in dataset.splits.values() for path, _ in clips]
    broken = set()
    for path in progress(paths, f"Descriptors of {dataset.name}", "clip"):
        try:
            read(path)
        except AbivirnetError as error:
            log.error(f"{error} Skipped.")
            broken.add(path)
    splits = {split: [clip for clip in clips if clip[0] not in broken] for split, clips in dataset.splits.items()}
    if empty := [split for split, clips in splits.items() if not clips]:
        raise AbivirnetError(f"{dataset.name} has no {empty[0]} clip that can be read. Add some.")
    sizes = ", ".join(f"{len(clips):,} {split}" for split, clips in splits.items())
    log.info(f"{dataset.name}: {len(dataset.classes)} classes; {sizes} clips.")
    return replace(dataset, splits=splits)
