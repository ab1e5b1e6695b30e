"""`abivirnet pretrain-motion`: from folders of actions to a trained motion network and its accuracy."""

import hashlib
import json
import shutil
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from abivirnet._errors import AbivirnetError
from abivirnet._files import PathLike, as_list, read_text, write_json
from abivirnet._progress import log, progress
from abivirnet.backbones.motion_description import read_motion_description
from abivirnet.data.actions import Actions, read_actions
from abivirnet.data.descriptor_store import clip_descriptors
from abivirnet.data.feature_store import source_key
from abivirnet.pipeline import runs
from abivirnet.pipeline.loading import describe_faults
from abivirnet.pipeline.runtime import choose_runtime
from abivirnet.training.plan import MotionPlan
from abivirnet.video.clip import Clip

_PLAN_FILE = "pretraining.json"


def pretrain_motion(
    datasets: PathLike | Iterable[PathLike],
    output: PathLike = "runs/motion",
    *,
    splits: Mapping[str, PathLike] | None = None,
    split_number: int = 1,
    cache: PathLike = "cache",
    overwrite: bool = False,
    **options: Any,
) -> dict[str, dict[str, float]]:
    """Trains the motion network, or goes on training it. Returns each dataset's test accuracy beside chance.

    The arguments and `options` are the command's flags. `splits` maps a dataset's folder name to its split files.
    """
    try:
        plan = MotionPlan(**options)
    except ValidationError as error:
        raise AbivirnetError(describe_faults(error)) from None
    folder, found = Path(output), _read_all(list(map(Path, as_list(datasets))), splits or {}, split_number)
    identity = asdict(plan) | {"the clips": _digest(found)}

    def read(path: Path) -> np.ndarray:
        return clip_descriptors(Clip(path), Path(cache, "features"))

    with runs.locked(folder):
        afresh = _starts_afresh(folder, identity, overwrite)
        found = [_readable(dataset, read) for dataset in found]
        if afresh:
            _clear(folder, identity)
        runtime = choose_runtime()
        from abivirnet.backbones.motion_network import load_motion_network
        from abivirnet.training.motion import classify, fit_motion

        if (folder / runs.FINISHED_FILE).exists():
            log.info(f"{folder} is already trained on these clips. Add --overwrite to train again.")
        else:
            fit_motion(found, read, plan, folder, runtime.jit)
            runs.finish(folder)
        network = load_motion_network(read_motion_description(folder / "model"), folder / "model")
        scores = {
            dataset.name: {
                "accuracy": classify(network, head, dataset, "test", read)[0],
                "chance": 100 / len(dataset.classes),
                "clips": len(dataset.splits["test"]),
            }
            for head, dataset in enumerate(found)
        }
        write_json(folder / "test_scores.json", scores)
    log.info(f'To use the network, set BACKBONE_WEIGHTS = {{"motion": "{folder.absolute().as_posix()}"}}.')
    return scores


def _read_all(folders: Sequence[Path], splits: Mapping[str, PathLike], number: int) -> list[Actions]:
    names = [folder.resolve().name for folder in folders]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise AbivirnetError(f"Two datasets' folders are called {twice[0]}. Rename one, or give it once.")
    if unknown := splits.keys() - set(names):
        raise AbivirnetError(f"--splits names {min(unknown)}, which is none of {', '.join(names)}.")
    return [
        read_actions(folder, Path(splits[name]) if name in splits else None, number)
        for folder, name in zip(folders, names, strict=True)
    ]


def _digest(datasets: Sequence[Actions]) -> str:
    keys = [[(source_key(path), label) for path, label in clips] for one in datasets for clips in one.splits.values()]
    return hashlib.sha256(json.dumps(keys).encode()).hexdigest()


def _starts_afresh(folder: Path, identity: dict[str, Any], overwrite: bool) -> bool:
    """An unfinished run with the same plan and clips is gone on with. No network is replaced unasked."""
    if not (folder / _PLAN_FILE).exists():
        if (folder / "model").exists() or runs.run_settings(folder):
            raise AbivirnetError(f"{folder} holds another kind of run. Choose another --output.")
        saved = {}
    else:
        try:
            saved = dict(json.loads(read_text(folder / _PLAN_FILE)))
        except (ValueError, TypeError):
            saved = {}
    changed = [name for name, value in identity.items() if saved.get(name) != value]
    if changed and (folder / "model").exists() and not overwrite:
        raise AbivirnetError(
            f"{folder} holds a network that differs in {', '.join(changed)}. "
            "Choose another --output, or add --overwrite."
        )
    return bool(changed) or ((folder / runs.FINISHED_FILE).exists() and (overwrite or not (folder / "model").exists()))


def _clear(folder: Path, identity: dict[str, Any]) -> None:
    if (folder / _PLAN_FILE).exists():
        for name in ("checkpoint.npz", runs.FINISHED_FILE, "test_scores.json"):
            (folder / name).unlink(missing_ok=True)
        for name in ("model", "tensorboard"):
            shutil.rmtree(folder / name, ignore_errors=True)
    write_json(folder / _PLAN_FILE, identity)


def _readable(dataset: Actions, read: Any) -> Actions:
    """Caches the descriptors. A clip that cannot be read is reported and left out."""
    paths, broken = [path for clips in dataset.splits.values() for path, _ in clips], set()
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
