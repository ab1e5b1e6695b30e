"""A run's history, as a CSV file and for TensorBoard."""

import csv
import io
from pathlib import Path

from tensorboard.summary import Writer

from abivirnet._files import write_text


class History:
    """Writes `history.csv` and `tensorboard/` in `folder`, a row at a time, and appends to `rows`."""

    def __init__(self, folder: Path, rows: list[dict[str, float]]) -> None:
        self._path, self._board = folder / "history.csv", Writer(str(folder / "tensorboard"))
        self._rows = rows

    def add(self, update: int, values: dict[str, float]) -> None:
        self._rows.append({"update": update} | {name: float(f"{value:.6g}") for name, value in values.items()})
        table = io.StringIO()
        writer = csv.DictWriter(table, self._rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(self._rows)
        write_text(self._path, table.getvalue())
        for name, value in values.items():
            self._board.add_scalar(name, value, update)
        self._board.flush()

    def close(self) -> None:
        self._board.close()
