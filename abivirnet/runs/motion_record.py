"""What a motion network's run was trained from: its `pretraining.json`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from abivirnet.base.files import read_text, write_json
from abivirnet.base.messages import AbivirnetError
from abivirnet.runs.folder import has_model
from abivirnet.runs.identity import is_run

_FILE = "pretraining.json"


@dataclass(frozen=True)
class MotionRecord:
    """A `folder.Record`."""

    values: dict[str, Any]  # the plan, and a hash of the clips
    files = (_FILE,)

    def is_in(self, folder: Path) -> bool:
        return (folder / _FILE).exists()

    def differences(self, folder: Path) -> list[str]:
        if not self.is_in(folder) and (has_model(folder) or is_run(folder)):
            raise AbivirnetError(f"{folder} holds another kind of run. Choose another --output.")
        try:
            saved = dict(json.loads(read_text(folder / _FILE)))
        except (AbivirnetError, ValueError, TypeError):
            saved = {}
        return [name for name, value in self.values.items() if saved.get(name) != value]

    def write(self, folder: Path) -> None:
        write_json(folder / _FILE, self.values)

    def refusal(self, folder: Path, differences: list[str]) -> AbivirnetError:
        return AbivirnetError(
            f"{folder} holds a network that differs in {', '.join(differences)}. "
            "Choose another --output, or add --overwrite."
        )
