"""Converts a model's `Steps` to two graphs. It runs in `lite.child`'s process."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

from abivirnet.base.families import run_program
from abivirnet.base.ops import Tensor
from abivirnet.lite.convert import check_alike, convert
from abivirnet.lite.graph import Graph
from abivirnet.lite.stepper import CLIP, START_FILE, STATE, STEP_FILE, LiteStepper
from abivirnet.models.captioner import Captioner
from abivirnet.models.stepper import Steps
from abivirnet.search import END, START


def convert_decoder(folder: Path, model: str, precision: str, encoder_files: Sequence[str] = ()) -> dict[str, Any]:
    for file in encoder_files:
        run_program(Path(file))
    captioner = Captioner.load(model)
    steps = Steps(captioner.network)
    frames, mask = _example(captioner)
    values_shape = tuple(steps.encode(frames, mask).shape)

    def start(frames: Tensor, mask: Tensor) -> dict[str, Tensor]:
        clip, states = steps.start(steps.encode(frames, mask), mask)
        # The clip also carries kernels, which are constants of the step.
        return {name: part for name, part in _named(CLIP, clip).items() if len(part.shape) == 3} | _named(STATE, states)

    def step(words: Tensor, **given: Tensor) -> dict[str, Tensor]:
        clip, states = steps.start(ops.zeros(values_shape), None)
        clip, states = _replaced(CLIP, clip, given), _replaced(STATE, states, given)
        log_probabilities, attention, states = steps.advance(clip, states, *steps.embed(words))
        return {"log_probabilities": log_probabilities, "attention": attention} | _named(STATE, states)

    variables = captioner.network.variables
    inputs = {"frames": ((None, *frames.shape[1:]), "float32"), "mask": ((None, mask.shape[1]), "bool")}
    convert(start, inputs, variables, folder / START_FILE, precision)
    inputs = {"words": ((None, None), "int32")}
    for name, part in Graph(folder / START_FILE)({"frames": frames, "mask": mask}).items():
        inputs[name] = (None, None if name.startswith(STATE) else part.shape[1], part.shape[2]), "float32"
    convert(step, inputs, variables, folder / STEP_FILE, precision)

    check_alike(*(_second_word(one, frames, mask) for one in (LiteStepper(folder, mask.shape[1]), captioner)))
    return {"average_frame": captioner.average_frame.tolist()}


def _named(prefix: str, parts: Any) -> dict[str, Tensor]:
    return {f"{prefix}{number}": part for number, part in enumerate(keras.tree.flatten(parts))}


def _replaced(prefix: str, parts: Any, given: dict[str, Tensor]) -> Any:
    return keras.tree.pack_sequence_as(parts, [given.get(name, part) for name, part in _named(prefix, parts).items()])


def _example(captioner: Captioner) -> tuple[np.ndarray, np.ndarray]:
    """Three clips around the average frame. The last has one frame."""
    average = captioner.average_frame
    noise = np.random.default_rng(0).normal(size=(3, captioner.description.num_frames, len(average)))
    mask = np.ones(noise.shape[:2], bool)
    mask[-1, 1:] = False
    return (average + noise / len(average) ** 0.5).astype("float32"), mask


def _second_word(decoder: Any, frames: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Its log-probabilities, centred so that their cosine is a correlation."""
    state = decoder.start(frames, mask)
    for word in (START, END):
        words = np.full((len(frames), 2), word)
        log_probabilities, _, state = decoder.step(state, words, 0 * words)
    return log_probabilities - log_probabilities.mean(axis=-1, keepdims=True)
