"""Runs a network that was converted in stages, on several cores."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from abivirnet.base.hardware import usable_cores
from abivirnet.lite.graph import GraphPool

_MOST_THREADS = 12  # with more threads than SigLIP has stages, its weights would be in memory twice


def stage_file(folder: Path, number: int) -> Path:
    return folder / f"stage-{number:02}.tflite"


def shortcut_file(folder: Path, number: int) -> Path:
    """Of a graph that may be run after that stage."""
    return folder / f"shortcut-{number:02}.tflite"


def stage_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("stage-*.tflite"))


class Pipeline:
    """Each thread takes an item through all the stages, one behind another, so that they share the weights."""

    def __init__(self, folder: Path) -> None:
        files = stage_files(folder)
        threads = min(usable_cores(), _MOST_THREADS)
        copies = math.ceil(threads / len(files))
        self._stages: list[GraphPool] = []
        self._with_shortcuts: list[GraphPool] = []
        for number, file in enumerate(files):
            self._stages.append(GraphPool(file, copies))
            self._with_shortcuts.append(self._stages[-1])
            if (shortcut := shortcut_file(folder, number)).exists():
                self._with_shortcuts.append(GraphPool(shortcut, copies))
        self._threads = ThreadPoolExecutor(threads)

    def __call__(self, items: np.ndarray, takes_shortcuts: bool = False) -> np.ndarray:
        stages = self._with_shortcuts if takes_shortcuts else self._stages
        return np.concatenate(list(self._threads.map(partial(_through, stages), items)))


def _through(stages: list[GraphPool], item: np.ndarray) -> np.ndarray:
    values = np.ascontiguousarray(item[None], "float32")
    for stage in stages:
        with stage.borrowed() as graph:
            values = graph({"inputs": values})["outputs"]
    return values
