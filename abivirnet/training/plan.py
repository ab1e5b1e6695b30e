"""How to train a captioner, and how to train the motion network."""

from typing import Annotated, Literal, TypedDict

from pydantic import Field
from pydantic.dataclasses import dataclass

from abivirnet.base.options import (
    ANY_CASE,
    CHECKED,
    COMMAS,
    Amount,
    Count,
    OptionGroup,
    Seed,
    Share,
    UserPath,
    Whole,
    one_of,
    option,
)
from abivirnet.metrics.table import METRICS

MetricName = Annotated[str, one_of(METRICS)]


class TrainingPlan(OptionGroup):
    """An epoch has every caption once, and a clip's last group is filled with repeats. Validation uses beam search."""

    INIT_MODEL: UserPath | None = option(
        None, "A model's folder, or `bundled`, to [start from](quality.md#fine-tuning)"
    )
    FREQUENCY_BIAS: bool = option(
        True, "The softmax's bias starts at the words' log-frequencies, [against a stall](papers.md#the-stall)"
    )
    BATCH_SIZE: Count = option(64, "Captions an update, rounded down to whole clips")
    CAPTIONS_PER_CLIP: Count = option(
        8, "Captions that share one encoding of a clip, at most the median that clips have. 1 is the papers' way"
    )
    BUCKET_BY_LENGTH: bool = option(True, "Batch captions of like length together")
    OPTIMIZER: Annotated[Literal["adamw", "adadelta", "rmsprop", "sgd"], ANY_CASE] = option(
        "adamw", "`adamw` is plain Adam while `WEIGHT_DECAY` is 0. `sgd` has momentum 0.9"
    )
    LR: Annotated[float, Field(gt=0)] = option(0.001, "The learning rate, at its highest")
    LR_SCHEDULE: Annotated[Literal["constant", "cosine"], ANY_CASE] = option(
        "constant", "`cosine` falls to 0 at the last update"
    )
    WARMUP_UPDATES: Whole = option(0, "Updates over which the rate first rises")
    LOSS_PER: Annotated[Literal["word", "caption"], ANY_CASE] = option(
        "word", "What the summed loss is divided among. `CLIP_NORM`, `L2_PENALTY`, Adadelta and SGD depend on its scale"
    )
    WEIGHT_DECAY: Amount = option(
        0.0,
        "Decoupled: each update shrinks the weights, but not biases, by this times `LR`",
    )
    L2_PENALTY: Amount = option(
        0.0, "Weight decay as the papers have it: the loss gains this times each weight's square"
    )
    CLIP_NORM: Amount = option(5.0, "Limit on the gradient's global norm. 0 is none")
    LABEL_SMOOTHING: Share = option(0.0, "The share of each target that is spread over the vocabulary")
    ATTENTION_PENALTY: Amount = option(
        0.0, "Weight of the doubly stochastic penalty, beside a caption's summed cross-entropy"
    )
    ATTENTION_PENALTY_PER: Annotated[Literal["caption", "frame"], ANY_CASE] = option(
        "caption", "`frame` is Yao's way, which makes that weight `BATCH_SIZE / NUM_FRAMES` times as large"
    )
    MAX_EPOCH: Count = option(100, "Training ends at the earlier of this and `MAX_UPDATES`")
    MAX_UPDATES: Count | None = option(None, "Training ends at the earlier of this and `MAX_EPOCH`")
    EVAL_EACH: Count = option(1, "Validate after this many epochs, or updates")
    EVAL_EACH_EPOCHS: bool = option(True, "False makes `EVAL_EACH` count updates")
    STOP_METRIC: MetricName = option(
        "CIDEr", "Any [score](commands.md#scores), or your own. It chooses the model, and perplexity breaks ties"
    )
    EXTRA_METRICS: Annotated[tuple[MetricName, ...], COMMAS] = option(
        (), "[Metrics of your own](extending.md#a-metric) to report as well"
    )
    PATIENCE: Whole = option(5, "Validations with no gain before stopping. 0 never stops early")
    SAMPLES_SHOWN: Whole = option(2, "Captions printed at each validation")
    SEED: Seed = option(0, "Initial weights, batch order, dropout and sampling. A CPU run repeats on the same machine")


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


class MotionKeywords(TypedDict, total=False):
    """The same as keywords, of which None is one not given."""

    size: Literal["paper", "small"] | None
    batch_size: int | None
    lr: float | None
    max_updates: int | None
    eval_each: int | None
    patience: int | None
    dropout: float | None
    flip: bool | None
    seed: int | None


_MOTION_DEFAULTS: dict[str, dict[str, float]] = {
    "paper": {"batch_size": 192, "lr": 0.01, "max_updates": 30_000, "eval_each": 1000},
    "small": {"batch_size": 16, "lr": 0.02, "max_updates": 800, "eval_each": 100},
}
