"""From Keras to LiteRT files of built-in operations. This needs the TensorFlow backend."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from abivirnet.base.backend import converting, never_alone
from abivirnet.base.files import writing
from abivirnet.base.ops import Shape, Tensor
from abivirnet.lite.graph import Graph
from abivirnet.lite.pipeline import stage_file

Inputs = Mapping[str, tuple[Shape, str]]  # each one's shape and dtype

_LEAST_COSINE = 0.97


def convert(
    function: Callable[..., dict[str, Tensor]], inputs: Inputs, variables: Sequence[Any], path: Path, precision: str
) -> None:
    """In `int8`, weights are stored so, and each row that meets them is quantized as it comes."""
    owner = tf.Module()
    owner.weights = [variable.value for variable in variables]
    specs = {name: tf.TensorSpec(shape, dtype, name) for name, (shape, dtype) in inputs.items()}
    with converting():
        traced = tf.function(function, autograph=False).get_concrete_function(**specs)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([traced], owner)
    converter.optimizations = [tf.lite.Optimize.DEFAULT] if precision == "int8" else []
    content = converter.convert()
    with writing(path):
        path.write_bytes(content)


def convert_stages(stages: Iterable[keras.Model], example: np.ndarray, folder: Path, precision: str) -> None:
    """One at a time, since the converter takes over twenty times the memory of the weights that it is given."""
    expected = found = np.ascontiguousarray(example[None], "float32")
    for number, stage in enumerate(stages):
        path = stage_file(folder, number)
        convert(_with_names(stage), {"inputs": (found.shape, "float32")}, stage.variables, path, precision)
        expected = keras.ops.convert_to_numpy(never_alone(stage, stage.variables)(expected))
        found = Graph(path)({"inputs": found})["outputs"]
    check_alike(found, expected)


def check_alike(found: np.ndarray, expected: np.ndarray) -> None:
    """Raises unless LiteRT's result is nearly Keras's."""
    product = np.vdot(found, expected)
    if not product >= _LEAST_COSINE * np.linalg.norm(found) * np.linalg.norm(expected):  # as NaN is not
        raise ValueError("the converted network does not give what the Keras one does")


def _with_names(stage: keras.Model) -> Callable[..., dict[str, Tensor]]:
    return lambda inputs: {"outputs": stage(inputs)}
