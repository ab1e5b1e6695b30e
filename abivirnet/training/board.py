"""Scalars for TensorBoard, where that is installed."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from abivirnet.base.messages import log


class Board:
    def __init__(self, folder: Path) -> None:
        self._writer = None
        if find_spec("tensorboard"):
            from tensorboard.summary import Writer

            self._writer = Writer(str(folder))
        else:
            log.info('To follow training in TensorBoard, install the extra: pip install -e ".[tensorboard]"')

    def add(self, update: int, values: Mapping[str, float]) -> None:
        if self._writer:
            for name, value in values.items():
                self._writer.add_scalar(name, float(value), update)
            self._writer.flush()

    def close(self) -> None:
        if self._writer:
            self._writer.close()
