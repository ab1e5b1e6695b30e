"""What a motion network's run was trained from: its `pretraining.json`."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from abivirnet.base.files import read_text, write_json
from abivirnet.base.messages import AbivirnetError
from abivirnet.runs.folder import has_model
from abivirnet.runs.identity import is_run
from abivirnet.training.plan import MotionPlan

_FILE = "pretraining.json"


@dataclass(frozen=True)
class MotionRecord:
    """A `folder.Record`."""

    plan: MotionPlan
    clips: str  # a hash of them
    version: int  # of the network's format
    files = (_FILE,)

    @property
    def values(self) -> dict[str, Any]:
        return asdict(self.plan) | {"the clips": self.clips, "format_version": self.version}

    def is_in(self, folder: Path) -> bool:
        return (folder / _FILE).exists()

    def differences(self, folder: Path) -> list[str]:
        if not self.is_in(folder) and (has_model(folder) or is_run(folder)):
            raise AbivirnetError(f"{folder} holds another kind of run. Choose another --output.")
        try:
            saved = {"format_version": 1} | dict(json.loads(read_text(folder / _FILE)))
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
