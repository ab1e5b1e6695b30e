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
    """An update trains on one batch, and an epoch covers every caption. Validation always uses beam search."""

    INIT_MODEL: UserPath | None = option(
        None, "A model's folder, or `bundled`, to [fine-tune](training.md#fine-tuning)"
    )
    FREQUENCY_BIAS: bool = option(
        True, "Initialise the softmax bias to the words' log-frequencies, which keeps early training from stalling"
    )
    BATCH_SIZE: Count = option(64, "Captions per batch, rounded down to whole clips")
    CAPTIONS_PER_CLIP: Count = option(
        8, "Captions of each clip in a batch, capped at the data's median. They share the encoder's work"
    )
    BUCKET_BY_LENGTH: bool = option(True, "Batch captions of similar length together")
    OPTIMIZER: Annotated[Literal["adamw", "adadelta", "rmsprop", "sgd"], ANY_CASE] = option(
        "adamw", "`adamw` is plain Adam while `WEIGHT_DECAY` is 0. `sgd` has momentum 0.9"
    )
    EPSILON: Annotated[float, Field(gt=0)] | None = option(
        None, "Keeps the optimizer's divisor from zero. None is 1e-6 for `adadelta`, and otherwise 1e-7"
    )
    LR: Annotated[float, Field(gt=0)] = option(0.001, "The peak learning rate")
    LR_SCHEDULE: Annotated[Literal["constant", "cosine"], ANY_CASE] = option(
        "constant", "`cosine` falls to 0 at the last update"
    )
    LR_DECAY: Count | None = option(None, "Lower the learning rate by a step after every so many epochs")
    LR_GAMMA: Annotated[float, Field(gt=0, le=1)] = option(0.8, "What each step multiplies the learning rate by")
    WARMUP_UPDATES: Whole = option(0, "Updates over which the learning rate rises to `LR`")
    LOSS_PER: Annotated[Literal["word", "caption"], ANY_CASE] = option(
        "word", "What the loss is averaged over. Its scale affects `CLIP_NORM`, `L2_PENALTY`, Adadelta and SGD"
    )
    WEIGHT_DECAY: Amount = option(
        0.0,
        "Decoupled weight decay, as in AdamW. Biases are exempt",
    )
    L2_PENALTY: Amount = option(0.0, "Adds this times the sum of the squared weights to the loss, as in the papers")
    RECURRENT_L2_PENALTY: Amount | None = option(None, "Takes its place for the kernels from one state to the next")
    CLIP_NORM: Amount = option(5.0, "The limit on the gradient's global norm. 0 disables it")
    LABEL_SMOOTHING: Share = option(0.0, "The fraction of each target that is spread over the vocabulary")
    ATTENTION_PENALTY: Amount = option(
        0.0, "The weight of the doubly stochastic penalty, relative to a caption's summed cross-entropy"
    )
    ATTENTION_PENALTY_PER: Annotated[Literal["caption", "frame"], ANY_CASE] = option(
        "caption", "`frame` follows Yao, and multiplies that weight by `BATCH_SIZE / NUM_FRAMES`"
    )
    MAX_EPOCH: Count = option(100, "Training ends at the earlier of this and `MAX_UPDATES`")
    MAX_UPDATES: Count | None = option(None, "Training ends at the earlier of this and `MAX_EPOCH`")
    EVAL_EACH: Count = option(1, "Validate after this many epochs, or updates")
    EVAL_EACH_EPOCHS: bool = option(True, "False makes `EVAL_EACH` count updates")
    STOP_METRIC: MetricName = option(
        "CIDEr", "The [score](training.md#scores) that chooses the best model. Perplexity breaks ties"
    )
    EXTRA_METRICS: Annotated[tuple[MetricName, ...], COMMAS] = option(
        (), "[Metrics of your own](extending.md#a-metric) to report as well"
    )
    PATIENCE: Whole = option(5, "Stop after this many validations without improvement. 0 never stops early")
    SAMPLES_SHOWN: Whole = option(2, "Captions printed at each validation")
    SEED: Seed = option(0, "Seeds the weights, batch order, dropout and sampling. Runs are repeatable on one CPU")


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class MotionPlan:
    """The flags of `pretrain-motion`."""

    size: Literal["paper", "small"] = option("paper", "The network's size. `small` suits a CPU")
    batch_size: Annotated[int, Field(ge=0, le=4096)] = option(0, "Clips per batch. 0 lets --size choose")
    lr: Amount = option(0, "The peak learning rate. 0 lets --size choose")
    max_updates: Whole = option(0, "The most updates to train for. 0 lets --size choose")
    eval_each: Whole = option(0, "Updates between validations. 0 lets --size choose")
    patience: Whole = option(0, "Stop after this many validations with no gain, and keep the best. 0 keeps the last")
    dropout: Share = option(0.5, "The dropout rate after the dense layer")
    flip: bool = option(True, "Mirror clips at random. Classes that tell left from right need this off")
    seed: Seed = option(0, "Seeds the weights, crops and dropout")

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
    "small": {"batch_size": 16, "lr": 0.05, "max_updates": 800, "eval_each": 100},
}
