"""Scalars for TensorBoard. Its own writer has a thread, whose failed writes name no file."""

import time
import uuid
from collections.abc import Mapping
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.plugins.scalar.summary_v2 import scalar_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from abivirnet._files import writing


class Board:
    """Adds to an event file of this process's own."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / f"events.out.tfevents.{int(time.time()):010}.{uuid.uuid4().hex[:8]}"

    def add(self, update: int, values: Mapping[str, float]) -> None:
        events = [] if self._path.exists() else [Event(wall_time=time.time(), file_version="brain.Event:2")]
        for name, value in values.items():
            events.append(Event(wall_time=time.time(), step=update, summary=scalar_pb(name, float(value))))
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with writing(self._path), self._path.open("ab") as file:
            for event in events:
                RecordWriter(file).write(event.SerializeToString())
