"""Runs one LiteRT file."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from queue import LifoQueue
from typing import Any

import numpy as np

from abivirnet.base.runtime import standard_error_held_back

Arrays = Mapping[str, np.ndarray]


class Graph:
    """One single-threaded interpreter, for one caller at a time. Two such beat one that has two threads."""

    _has_announced_itself = False  # LiteRT writes a line to standard error as it starts its first graph

    def __init__(self, path: Path) -> None:
        with nullcontext() if Graph._has_announced_itself else standard_error_held_back():
            self._interpreter = _interpreter(path)
            self._interpreter.allocate_tensors()
        Graph._has_announced_itself = True
        signature = self._interpreter.get_signature_runner()
        inputs = signature.get_input_details()
        self._inputs = {name: details["index"] for name, details in inputs.items()}
        self._shapes = {name: tuple(details["shape"]) for name, details in inputs.items()}
        self._outputs = {name: details["index"] for name, details in signature.get_output_details().items()}
        self._held: Arrays = {}

    def __call__(self, inputs: Arrays, constants: Arrays | None = None) -> dict[str, np.ndarray]:
        """The outputs by name. `constants` are further inputs, which are not copied in again while they stay."""
        everything = {**inputs, **(constants or {})}
        resized = [name for name, array in everything.items() if array.shape != self._shapes[name]]
        for name in resized:
            self._interpreter.resize_tensor_input(self._inputs[name], everything[name].shape)
            self._shapes[name] = everything[name].shape
        if resized:
            self._interpreter.allocate_tensors()
        for name, array in (everything if resized or constants is not self._held else inputs).items():
            self._interpreter.set_tensor(self._inputs[name], array)
        self._held = constants or {}
        self._interpreter.invoke()
        return {name: self._interpreter.get_tensor(index) for name, index in self._outputs.items()}


class GraphPool:
    """`copies` interpreters of one file. They are all opened at once, since the cache may later be pruned."""

    def __init__(self, path: Path, copies: int) -> None:
        self._idle = LifoQueue[Graph]()
        for _ in range(copies):
            self._idle.put(Graph(path))

    @contextmanager
    def borrowed(self) -> Iterator[Graph]:
        graph = self._idle.get()
        try:
            yield graph
        finally:
            self._idle.put(graph)


def _interpreter(path: Path) -> Any:
    """By its name the file is mapped, and takes less memory. But on Windows, LiteRT opens only ASCII names."""
    try:
        return _interpreter_class()(model_path=str(path), num_threads=1)
    except (ValueError, TypeError):  # the second, for a name that is not Unicode
        return _interpreter_class()(model_content=path.read_bytes(), num_threads=1)


@cache
def _interpreter_class() -> Any:
    from ai_edge_litert.interpreter import Interpreter

    return Interpreter
