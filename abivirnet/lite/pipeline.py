"""Runs a network that was converted in stages, on several cores."""

import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from abivirnet.base.hardware import usable_cores
from abivirnet.lite.graph import GraphPool

_MOST_THREADS = 12  # with more threads than SigLIP has stages, its weights would be in memory twice


def stage_file(folder: Path, number: int) -> Path:
    return folder / f"stage-{number:02}.tflite"


def stage_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("stage-*.tflite"))


class Pipeline:
    """Each thread takes an item through all the stages, one behind another, so that they share the weights."""

    def __init__(self, folder: Path) -> None:
        files = stage_files(folder)
        threads = min(usable_cores(), _MOST_THREADS)
        self._stages = [GraphPool(file, math.ceil(threads / len(files))) for file in files]
        self._threads = ThreadPoolExecutor(threads)

    def __call__(self, items: np.ndarray) -> np.ndarray:
        return np.concatenate(list(self._threads.map(self._through_stages, items)))

    def _through_stages(self, item: np.ndarray) -> np.ndarray:
        values = np.ascontiguousarray(item[None], "float32")
        for stage in self._stages:
            with stage.borrowed() as graph:
                values = graph({"inputs": values})["outputs"]
        return values
