"""How to train."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pydantic
from pydantic import ConfigDict, Field


@dataclass(frozen=True, kw_only=True)
class TrainingPlan:
    """Each field is the setting of the same name in `docs/settings.md`."""

    init_model: Path | None
    objective: str
    batch_size: int
    captions_per_clip: int
    bucket_by_length: bool
    optimizer: str
    lr: float
    lr_schedule: str
    warmup_updates: int
    weight_decay: float
    clip_norm: float
    label_smoothing: float
    attention_penalty: float
    max_epoch: int
    max_updates: int | None
    eval_each: int
    eval_each_epochs: bool
    stop_metric: str
    patience: int
    average_last: int
    samples_shown: int
    seed: int


@pydantic.dataclasses.dataclass(frozen=True, kw_only=True, config=ConfigDict(extra="forbid", allow_inf_nan=False))
class MotionPlan:
    """Each field is the flag of the same name in `docs/motion.md`. A 0 takes the size's own value."""

    size: Literal["paper", "small"] = "paper"
    batch_size: int = Field(default=0, ge=0, le=4096)
    lr: float = Field(default=0, ge=0)
    max_updates: int = Field(default=0, ge=0)
    eval_each: int = Field(default=0, ge=0)
    patience: int = Field(default=5, ge=0)
    dropout: float = Field(default=0.5, ge=0, lt=1)
    flip: bool = True
    seed: int = Field(default=0, ge=0, lt=2**31)

    def __post_init__(self) -> None:
        for name, value in _MOTION_DEFAULTS[self.size].items():
            object.__setattr__(self, name, getattr(self, name) or value)


_MOTION_DEFAULTS: dict[str, dict[str, float]] = {
    "paper": {"batch_size": 192, "lr": 0.01, "max_updates": 30_000, "eval_each": 1000},
    "small": {"batch_size": 16, "lr": 0.02, "max_updates": 800, "eval_each": 100},
}
