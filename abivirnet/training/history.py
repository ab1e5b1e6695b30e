"""A run's history, as a CSV file."""

import csv
import io
from pathlib import Path

from abivirnet.base.files import read_text, write_text
from abivirnet.base.messages import AbivirnetError, log
from abivirnet.base.outputs import write_output

HISTORY_FILE = "history.csv"
OWN_HISTORY_FILE = ".history.csv"  # the same, where no spreadsheet locks it or saves it in its own way
CHECKPOINT_FILE = "checkpoint.npz"  # here, so that a folder can be looked at without starting Keras

Rows = list[dict[str, float]]  # one for each validation


def write_history(folder: Path, rows: Rows, kept_update: int) -> None:
    rows = [row | {"kept": int(row["update"] == kept_update)} for row in rows]
    table = io.StringIO()
    writer = csv.DictWriter(table, rows[-1], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_text(folder / OWN_HISTORY_FILE, table.getvalue())
    try:
        write_output(folder / HISTORY_FILE, table.getvalue(), overwrite=False)
    except (PermissionError, AbivirnetError):  # Excel locks what it has open
        log.warning(f"{folder / HISTORY_FILE} is open or edited, so it is left as it is. See {OWN_HISTORY_FILE}.")


def read_history(folder: Path) -> Rows:
    own = folder / OWN_HISTORY_FILE
    rows = csv.DictReader(read_text(own if own.exists() else folder / HISTORY_FILE).splitlines())
    return [{name: float(value) for name, value in row.items() if value} for row in rows]
