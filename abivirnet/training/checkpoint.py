"""All that training needs to go on exactly where it was, in one file."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import keras
import numpy as np

from abivirnet.base.files import atomic_write, read_versioned, reading
from abivirnet.training.history import CHECKPOINT_FILE

FORMAT_VERSION = 1


@dataclass
class Progress:
    """How far a run is. The order of the batches follows from `update` and the seed.

    Attributes:
        best: The best validation's metric (negated if lower is better) and its negated perplexity.
        waited: Validations since that one.
    """

    update: int = 0
    best: list[float] | None = None
    best_update: int = 0
    waited: int = 0
    history: list[dict[str, float]] = field(default_factory=list)


def state_variables(objective: keras.Model) -> list[keras.Variable]:
    """The weights, the state of every random generator, and the optimizer's state apart from its rate."""
    left_out = {id(variable) for variable in (*objective.metrics_variables, objective.optimizer.learning_rate)}
    return [
        variable for variable in (*objective.variables, *objective.optimizer.variables) if id(variable) not in left_out
    ]


def save_checkpoint(folder: Path, objective: keras.Model, progress: Progress) -> None:
    arrays = {f"variable_{number}": variable.numpy() for number, variable in enumerate(state_variables(objective))}
    if isinstance(objective.optimizer.learning_rate, keras.Variable):  # a callback may have changed it
        arrays["learning_rate"] = objective.optimizer.learning_rate.numpy()
    state = {"format_version": FORMAT_VERSION, **asdict(progress)}
    with atomic_write(folder / CHECKPOINT_FILE) as scratch:
        np.savez(scratch, allow_pickle=False, state=json.dumps(state), **arrays)


def restore_checkpoint(folder: Path, objective: keras.Model) -> Progress:
    """Restores a built, compiled objective from the folder's checkpoint, if there is one."""
    path = folder / CHECKPOINT_FILE
    if not path.exists():
        return Progress()
    fix = "Another Keras backend may have written it. Delete it to train from the beginning."
    with reading(path, fix), np.load(path, allow_pickle=False) as stored:
        state = read_versioned(path, FORMAT_VERSION, str(stored["state"]))
        for number, variable in enumerate(state_variables(objective)):
            variable.assign(stored[f"variable_{number}"])
        if "learning_rate" in stored and isinstance(objective.optimizer.learning_rate, keras.Variable):
            objective.optimizer.learning_rate = stored["learning_rate"]
        return Progress(**{name: state[name] for name in asdict(Progress())})
