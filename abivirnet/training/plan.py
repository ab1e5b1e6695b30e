"""How to train."""

from dataclasses import dataclass
from pathlib import Path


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
    max_epoch: int
    max_updates: int | None
    eval_each: int
    eval_each_epochs: bool
    stop_metric: str
    patience: int
    average_last: int
    samples_shown: int
    seed: int
