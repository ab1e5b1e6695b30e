"""Runs a converted network one word at a time."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from abivirnet.base.hardware import usable_cores
from abivirnet.lite.graph import Arrays, GraphPool

START_FILE = "start.tflite"
STEP_FILE = "step.tflite"
CLIP = "clip_"  # begins the names of what `start` gives and every step takes
STATE = "state_"  # and of what each step gives to the next

_MOST_THREADS = 4  # each holds a copy of the weights


class _Share(NamedTuple):
    """One thread's clips."""

    clips: slice
    constants: Arrays
    states: Arrays


class LiteStepper:
    """The search interface (`abivirnet.search.Decoder`). A clip's results do not depend on its batch."""

    def __init__(self, folder: Path, num_frames: int) -> None:
        self._num_frames = num_frames
        self._copies = min(usable_cores(), _MOST_THREADS)
        self._start = GraphPool(folder / START_FILE, self._copies)
        self._step = [GraphPool(folder / STEP_FILE, 1) for _ in range(self._copies)]  # each keeps its share's constants
        self._threads = ThreadPoolExecutor(self._copies)

    def start(self, frames: np.ndarray, mask: np.ndarray) -> tuple[list[_Share], int]:
        count = mask.shape[1]
        if count > self._num_frames:
            raise ValueError(f"The graph takes up to {self._num_frames} frames. Received: {count}")
        if padding := self._num_frames - count:
            frames = np.pad(frames, ((0, 0), (0, padding), (0, 0)))
            mask = np.pad(mask, ((0, 0), (0, padding)))

        def start(clips: slice) -> _Share:
            with self._start.borrowed() as graph:
                outputs = graph({"frames": np.asarray(frames[clips], "float32"), "mask": np.asarray(mask[clips], bool)})
            return _Share(clips, _starting(CLIP, outputs), _starting(STATE, outputs))

        size = -(-len(frames) // self._copies)
        return list(self._threads.map(start, (slice(at, at + size) for at in range(0, len(frames), size)))), count

    def step(
        self, state: tuple[list[_Share], int], words: np.ndarray, parents: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, tuple[list[_Share], int]]:
        shares, count = state

        def step(pool: GraphPool, share: _Share) -> Arrays:
            rows = np.arange(len(words[share.clips]))[:, None], parents[share.clips]
            inputs = {name: part[rows] for name, part in share.states.items()}
            with pool.borrowed() as graph:
                return graph(inputs | {"words": words[share.clips].astype("int32")}, share.constants)

        outputs = list(self._threads.map(step, self._step, shares))
        log_probabilities = np.concatenate([one["log_probabilities"] for one in outputs])
        attention = np.concatenate([one["attention"] for one in outputs])[:, :, :count]
        shares = [share._replace(states=_starting(STATE, one)) for share, one in zip(shares, outputs, strict=True)]
        return log_probabilities, attention, (shares, count)


def _starting(prefix: str, arrays: Arrays) -> Arrays:
    return {name: array for name, array in arrays.items() if name.startswith(prefix)}
