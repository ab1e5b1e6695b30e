"""Every setting, with its type and its default. `docs/settings.md` says what each one means."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

from abivirnet.backbones.registry import BACKBONES
from abivirnet.search.options import Sampling, SearchOptions


def choice(literal: Any) -> BeforeValidator:
    """Accepts a literal's values in any letter case."""
    spellings = {value.lower(): value for value in literal.__args__}
    return BeforeValidator(lambda value: spellings.get(value.lower(), value) if isinstance(value, str) else value)


def _as_names(value: Any) -> Any:
    return [name.strip() for name in value.split(",")] if isinstance(value, str) else value


Mode = Literal["training", "sampling"]
SplitRule = Literal["auto", "annotations", "lists", "msvd", "random"]
Attention = Literal["additive", "dot", "scaled_dot", "uniform"]
Decoder = Literal["lstm", "gru", "conditional_lstm", "conditional_gru"]
Distribution = Literal["mirrored", "multi_worker"]
Optimizer = Literal["adamw", "adam", "adadelta", "rmsprop", "sgd"]
Schedule = Literal["constant", "cosine", "linear"]
Metric = Literal["Bleu_1", "Bleu_2", "Bleu_3", "Bleu_4", "METEOR", "ROUGE_L", "CIDEr", "perplexity"]
Objective = Literal["cross_entropy", "self_critical"]
Precision = Literal["auto", "float32", "bfloat16"]

PRESET_APPLIED = "preset applied"  # the validation context of `load_settings`

UserPath = Annotated[Path, AfterValidator(lambda path: Path(os.path.expanduser(path)))]  # noqa: PTH111 (never raises)
Paths = Annotated[
    tuple[UserPath, ...], BeforeValidator(lambda value: [value] if isinstance(value, (str, Path)) else value)
]
StreamName = Annotated[str, Field(pattern=r"^[\w.-]+$")]
Count = Annotated[int, Field(ge=1)]
Whole = Annotated[int, Field(ge=0)]
Width = Annotated[int, Field(ge=1, le=20_000)]
Share = Annotated[float, Field(ge=0, lt=1)]
Amount = Annotated[float, Field(ge=0)]


class Range(BaseModel):
    """What `tune` draws a setting from: evenly, or evenly in its logarithm."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.low > self.high or (self.log and self.low <= 0):
            raise ValueError("A range needs low <= high, and low > 0 with log")
        return self


class Settings(BaseModel):
    """A checked, frozen set of settings. Make one with `load_settings`, which also applies the preset."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    PRESET: str | None = None
    MODE: Annotated[Mode, choice(Mode)] = "training"
    STORE_PATH: UserPath | None = None
    OVERWRITE: bool = False
    CACHE_PATH: UserPath = Path("cache")

    DATA_ROOT_PATH: UserPath = Path()
    VIDEOS: UserPath | None = None
    CAPTIONS: Paths | None = None
    ID_MAPPING: UserPath | None = None
    LANGUAGE: str | None = None
    SPLIT: Annotated[SplitRule, choice(SplitRule)] = "auto"
    SPLIT_LISTS: dict[Literal["train", "val", "test"], UserPath] = {}
    VAL_FRACTION: Annotated[float, Field(gt=0, lt=1)] = 0.1
    TEST_FRACTION: Share = 0.1
    SPLIT_SEED: Whole = 0
    SPLIT_BY_FILM: bool = False

    CHARACTER_NAMES: UserPath | None = None
    LOWERCASE: bool = True
    MIN_WORD_COUNT: Count = 1
    VOCABULARY_SIZE: Count | None = None
    MAX_CAPTION_LENGTH: Annotated[int, Field(ge=1, le=1000)] = 30

    FEATURE_NAMES: Annotated[tuple[StreamName, ...], BeforeValidator(_as_names), Field(min_length=1)] = ("siglip",)
    FEATURE_FILES: dict[StreamName, Paths] = {}
    BACKBONE_WEIGHTS: dict[StreamName, UserPath] = {}
    NUM_FRAMES: Annotated[int, Field(ge=1, le=10_000)] = 26
    NORMALIZE_FEATURES: bool = True
    TEXT_ONLY_CLIPS: bool = False
    FEATURE_NOISE: Share = 0.0

    ENCODER_HIDDEN_SIZE: Width = 128
    ENCODER_LAYERS: Annotated[int, Field(ge=0, le=16)] = 1
    BIDIRECTIONAL_ENCODER: bool = True
    TARGET_TEXT_EMBEDDING_SIZE: Width = 256
    TIE_EMBEDDINGS: bool = False
    WORD_VECTORS: UserPath | None = None
    TRAIN_EMBEDDINGS: bool = True
    DECODER: Annotated[Decoder, choice(Decoder)] = "lstm"
    DECODER_HIDDEN_SIZE: Width = 512
    DECODER_LAYERS: Annotated[int, Field(ge=1, le=16)] = 1
    ATTENTION: Annotated[Attention, choice(Attention)] = "additive"
    ATTENTION_SIZE: Width = 256
    CONTEXT_GATE: bool = False
    CONTEXT_IN_OUTPUT: bool = True
    WORD_GROUNDING_SIZE: Annotated[int, Field(ge=0, le=768)] = 0
    DROPOUT_P: Share = 0.0

    INIT_MODEL: UserPath | None = None
    OBJECTIVE: Annotated[Objective, choice(Objective)] = "cross_entropy"
    BATCH_SIZE: Count = 64
    CAPTIONS_PER_CLIP: Count = 8
    BUCKET_BY_LENGTH: bool = True
    OPTIMIZER: Annotated[Optimizer, choice(Optimizer)] = "adamw"
    LR: Annotated[float, Field(gt=0)] = 0.001
    LR_SCHEDULE: Annotated[Schedule, choice(Schedule)] = "constant"
    WARMUP_UPDATES: Whole = 0
    WEIGHT_DECAY: Amount = 0.0
    CLIP_NORM: Amount = 5.0
    LABEL_SMOOTHING: Share = 0.0
    ATTENTION_PENALTY: Amount = 0.0
    MAX_EPOCH: Count = 100
    MAX_UPDATES: Count | None = None
    EVAL_EACH: Count = 1
    EVAL_EACH_EPOCHS: bool = True
    STOP_METRIC: Annotated[Metric, choice(Metric)] = "CIDEr"
    PATIENCE: Whole = 5
    AVERAGE_LAST: Annotated[int, Field(ge=1, le=100)] = 1
    SAMPLES_SHOWN: Whole = 2
    SEED: Annotated[int, Field(ge=0, lt=2**31)] = 0

    SAMPLING: Annotated[Sampling, choice(Sampling)] = "max_likelihood"
    BEAM_SIZE: Annotated[int, Field(ge=1, le=1000)] = 5
    LENGTH_PENALTY: Annotated[float, Field(ge=0, le=10)] = 1.0
    TEMPERATURE: Annotated[float, Field(gt=0)] = 1.0
    TOP_K: Whole = 0
    TOP_P: Annotated[float, Field(gt=0, le=1)] = 1.0
    CONSENSUS_SAMPLES: Annotated[int, Field(ge=2, le=4096)] = 128
    N_BEST: Annotated[int, Field(ge=1, le=1000)] = 1

    TUNE_TRIALS: Count = 10
    TUNE_SPACE: dict[str, Range | Annotated[tuple[bool | int | float | str, ...], Field(min_length=1)]] = {}

    PRECISION: Annotated[Precision, choice(Precision)] = "auto"
    JIT_COMPILE: bool | Literal["auto"] = "auto"
    DISTRIBUTE: Annotated[Distribution | None, choice(Distribution)] = None
    SCHEDULER: str | None = None

    @model_validator(mode="after")
    def _check_together(self, info: ValidationInfo) -> Self:
        if self.PRESET and info.context != PRESET_APPLIED:
            raise ValueError("A PRESET is applied by load_settings(PRESET=...), not by Settings(...).")
        backbones = ", ".join(BACKBONES)
        if len(set(self.FEATURE_NAMES)) < len(self.FEATURE_NAMES):
            raise ValueError(f"FEATURE_NAMES has a name twice: {list(self.FEATURE_NAMES)}. Give each once.")
        for name in self.FEATURE_NAMES:
            if name not in BACKBONES and name not in self.FEATURE_FILES:
                raise ValueError(f"FEATURE_NAMES has {name!r}. Use one of {backbones}, or a key of FEATURE_FILES.")
            if name not in self.FEATURE_FILES and self.VIDEOS is None and not self.is_demo:
                raise ValueError(f"Nothing gives the {name} features. Set VIDEOS to a folder, or set FEATURE_FILES.")
        if unknown := self.BACKBONE_WEIGHTS.keys() - BACKBONES.keys():
            raise ValueError(f"BACKBONE_WEIGHTS has {min(unknown)!r}, which is none of {backbones}.")
        if (self.SPLIT == "lists") != bool(self.SPLIT_LISTS) and self.SPLIT != "auto":
            raise ValueError('SPLIT = "lists" and SPLIT_LISTS go together. Set both, or leave SPLIT at "auto".')
        if self.SPLIT_BY_FILM and (self.SPLIT not in ("auto", "random") or self.SPLIT_LISTS):
            raise ValueError('SPLIT_BY_FILM draws its own split. Set SPLIT = "random", and no SPLIT_LISTS.')
        if self.VAL_FRACTION + self.TEST_FRACTION >= 1:
            raise ValueError("VAL_FRACTION and TEST_FRACTION leave no clips to train on. Lower them.")
        if (self.TEXT_ONLY_CLIPS or self.WORD_GROUNDING_SIZE) and (self.FEATURE_NAMES, self.NORMALIZE_FEATURES) != (
            ("siglip",),
            True,
        ):
            raise ValueError('TEXT_ONLY_CLIPS and WORD_GROUNDING_SIZE need FEATURE_NAMES = ["siglip"], normalised.')
        if self.OBJECTIVE == "self_critical" and not (self.INIT_MODEL and self.CAPTIONS_PER_CLIP > 1):
            raise ValueError("Self-critical training needs a trained INIT_MODEL, and CAPTIONS_PER_CLIP of 2 or more.")
        if self.OBJECTIVE == "self_critical" and self.DISTRIBUTE:
            raise ValueError("Self-critical training runs on one device. Set DISTRIBUTE = None.")
        return self

    @property
    def is_demo(self) -> bool:
        return not (self.VIDEOS or self.CAPTIONS or self.FEATURE_FILES)

    def weights_of(self, name: str) -> Path | None:
        """A backbone's weights, where they are named. Both motion streams come from one network."""
        path = self.BACKBONE_WEIGHTS.get(name) or self.BACKBONE_WEIGHTS.get(name.removesuffix("_pooled"))
        return path and (self.DATA_ROOT_PATH / path).absolute()

    def values_for(self, kind: Any, **others: Any) -> Any:
        """Makes a dataclass whose fields, apart from `others`, are settings in lower case."""
        names = (field.name for field in fields(kind) if field.name not in others)
        return kind(**{name: getattr(self, name.upper()) for name in names}, **others)

    def search_options(self) -> SearchOptions:
        return self.values_for(SearchOptions, max_length=self.MAX_CAPTION_LENGTH)

    def network_sizes(self) -> dict[str, Any]:
        return {
            "normalize_features": self.NORMALIZE_FEATURES,
            "feature_noise": self.FEATURE_NOISE,
            "encoder_size": self.ENCODER_HIDDEN_SIZE,
            "encoder_layers": self.ENCODER_LAYERS,
            "bidirectional": self.BIDIRECTIONAL_ENCODER,
            "embedding_size": self.TARGET_TEXT_EMBEDDING_SIZE,
            "tie_embeddings": self.TIE_EMBEDDINGS,
            "train_embeddings": self.TRAIN_EMBEDDINGS,
            "decoder": self.DECODER,
            "decoder_size": self.DECODER_HIDDEN_SIZE,
            "decoder_layers": self.DECODER_LAYERS,
            "attention": self.ATTENTION,
            "attention_size": self.ATTENTION_SIZE,
            "context_gate": self.CONTEXT_GATE,
            "context_in_output": self.CONTEXT_IN_OUTPUT,
            "grounding_size": self.WORD_GROUNDING_SIZE,
            "dropout": self.DROPOUT_P,
        }
