"""How to train a captioner, and how to train the motion network."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, model_validator
from pydantic.dataclasses import dataclass

from abivirnet._options import (
    ANY_CASE,
    CHECKED,
    COMMAS,
    Amount,
    Count,
    Seed,
    Share,
    UserPath,
    Whole,
    one_of,
    option,
    with_keys_of,
)
from abivirnet.metrics.table import METRICS

MetricName = Annotated[str, one_of(METRICS)]


class NewLanguage(BaseModel):
    """Values that replace the settings of these names."""

    model_config = CHECKED | {"frozen": True}

    LR: Annotated[float, Field(gt=0)] | None = None
    BATCH_SIZE: Count | None = None
    MAX_UPDATES: Count | None = None
    EVAL_EACH: Count | None = None

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> Any:
        return with_keys_of(cls, given)


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class TrainingPlan:
    """An epoch has every caption once, and a clip's last group is filled with repeats. Validation uses beam search."""

    init_model: UserPath | None = option(
        None, "A model's folder, or `bundled`, to [start from](quality.md#fine-tuning)"
    )
    new_language: NewLanguage | None = option(
        None, "`LR`, `BATCH_SIZE`, `MAX_UPDATES` or `EVAL_EACH` for teaching the bundled model another language"
    )
    frequency_bias: bool = option(
        True, "The softmax's bias starts at the words' log-frequencies, [against a stall](papers.md#the-stall)"
    )
    objective: Annotated[Literal["cross_entropy", "self_critical"], ANY_CASE] = option(
        "cross_entropy", "[Self-critical training](quality.md#self-critical-training) fine-tunes on CIDEr-D"
    )
    batch_size: Count = option(64, "Captions an update, rounded down to whole clips")
    captions_per_clip: Count = option(
        8, "Captions that share one encoding of a clip, at most the median that clips have. 1 is the papers' way"
    )
    bucket_by_length: bool = option(True, "Batch captions of like length together")
    optimizer: Annotated[Literal["adamw", "adam", "adadelta", "rmsprop", "sgd"], ANY_CASE] = option(
        "adamw", "`adam` is the same as `adamw`, and `sgd` has momentum 0.9"
    )
    lr: Annotated[float, Field(gt=0)] = option(0.001, "The learning rate, at its highest")
    lr_schedule: Annotated[Literal["constant", "cosine", "linear"], ANY_CASE] = option(
        "constant", "`cosine` and `linear` fall to 0 at the last update"
    )
    warmup_updates: Whole = option(0, "Updates over which the rate first rises")
    loss_per: Annotated[Literal["word", "caption"], ANY_CASE] = option(
        "word", "What the summed loss is divided among. `CLIP_NORM`, `L2_PENALTY`, Adadelta and SGD depend on its scale"
    )
    weight_decay: Amount = option(
        0.0,
        "Decoupled: each update shrinks the weights, but not biases, by this times `LR`. "
        "Setting it lifts a preset's `L2_PENALTY`",
    )
    l2_penalty: Amount = option(
        0.0, "Weight decay as the papers have it: the loss gains this times each weight's square"
    )
    clip_norm: Amount = option(5.0, "Limit on the gradient's global norm. 0 is none")
    label_smoothing: Share = option(0.0, "The share of each target that is spread over the vocabulary")
    attention_penalty: Amount = option(
        0.0, "Weight of the doubly stochastic penalty, beside a caption's summed cross-entropy"
    )
    attention_penalty_per: Annotated[Literal["caption", "frame"], ANY_CASE] = option(
        "caption", "`frame` is Yao's way, which makes that weight `BATCH_SIZE / NUM_FRAMES` times as large"
    )
    max_epoch: Count = option(100, "Setting it lifts a preset's `MAX_UPDATES`")
    max_updates: Count | None = option(None, "Training ends at the earlier of this and `MAX_EPOCH`")
    eval_each: Count = option(1, "Validate after this many epochs, or updates")
    eval_each_epochs: bool = option(True, "False makes `EVAL_EACH` count updates")
    stop_metric: MetricName = option(
        "CIDEr", "Any [score](commands.md#scores), or your own. It chooses the model, and perplexity breaks ties"
    )
    extra_metrics: Annotated[tuple[MetricName, ...], COMMAS] = option(
        (), "[Metrics of your own](extending.md#a-metric) to report as well"
    )
    patience: Whole = option(5, "Validations with no gain before stopping. 0 never stops early")
    average_last: Annotated[int, Field(ge=1, le=100)] = option(
        1, "Validate and save the mean of the weights at this many last validations"
    )
    samples_shown: Whole = option(2, "Captions printed at each validation")
    seed: Seed = option(0, "Initial weights, batch order, dropout and sampling. A CPU run repeats on the same machine")


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class MotionPlan:
    """The flags of `pretrain-motion`."""

    size: Literal["paper", "small"] = option("paper", "The network's size. `small` suits a CPU")
    batch_size: Annotated[int, Field(ge=0, le=4096)] = option(0, "Clips an update. 0 is the size's own")
    lr: Amount = option(0, "The learning rate, at its highest. 0 is the size's own")
    max_updates: Whole = option(0, "The length of training. 0 is the size's own")
    eval_each: Whole = option(0, "Updates between validations. 0 is the size's own")
    patience: Whole = option(5, "Validations with no gain before stopping. 0 never stops early")
    dropout: Share = option(0.5, "After the dense layer")
    flip: bool = option(True, "Clips are mirrored at random, which is wrong for classes that tell left from right")
    seed: Seed = option(0, "Initial weights, crops and dropout")

    def __post_init__(self) -> None:
        for name, value in _MOTION_DEFAULTS[self.size].items():
            object.__setattr__(self, name, getattr(self, name) or value)


_MOTION_DEFAULTS: dict[str, dict[str, float]] = {
    "paper": {"batch_size": 192, "lr": 0.01, "max_updates": 30_000, "eval_each": 1000},
    "small": {"batch_size": 16, "lr": 0.02, "max_updates": 800, "eval_each": 100},
}
