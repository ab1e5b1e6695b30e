"""A run's history, as a CSV file."""

import csv
from pathlib import Path

from abivirnet._files import atomic_write, read_text

HISTORY_FILE = "history.csv"
CHECKPOINT_FILE = "checkpoint.npz"  # here, so that a folder can be looked at without starting Keras

Rows = list[dict[str, float]]  # one for each validation


def write_history(folder: Path, rows: Rows, kept_update: int) -> None:
    rows = [row | {"kept": int(row["update"] == kept_update)} for row in rows]
    with atomic_write(folder / HISTORY_FILE) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[-1], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def read_history(folder: Path) -> Rows:
    rows = csv.DictReader(read_text(folder / HISTORY_FILE).splitlines())
    # Rows from before an upgrade are empty in the columns that it added.
    return [{name: float(value) for name, value in row.items() if value} for row in rows]
