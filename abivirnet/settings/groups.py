"""The groups of settings that no one stage declares: the run, the hardware, the model, search and tuning."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from abivirnet.base.options import ANY_CASE, Count, OptionGroup, UserPath, option
from abivirnet.base.runtime import Precision
from abivirnet.models.architecture import Attention, DropoutOn, NetworkOptions, OutputLayers, RecurrentInitializer
from abivirnet.search.options import Sampling, SearchOptions


class RunOptions(OptionGroup):
    """What is done, and where it is saved."""

    PRESET: str | None = option(None, "None chooses `recommended`, or `demo` if no data is named")
    MODE: Annotated[Literal["training", "sampling"], ANY_CASE] = option(
        "training", "`sampling` captions with the trained model"
    )
    STORE_PATH: UserPath | None = option(None, "[The run's folder](training.md#the-runs-folder), by default in `runs/`")
    OVERWRITE: bool = option(False, "Replace an existing model, and any results that you have edited")
    DISTRIBUTE: Annotated[Literal["mirrored", "multi_worker"] | None, ANY_CASE] = option(
        None, "`mirrored` or `multi_worker`, to [train on several devices](scaling.md)"
    )


class HardwareOptions(OptionGroup):
    """Where and how features are computed and kept."""

    CACHE_PATH: UserPath = option(Path("cache"), "The folder for cached features and the demo's clips. Safe to delete")
    PRECISION: Annotated[Precision, ANY_CASE] = option(
        "auto", "`auto` uses bfloat16 where it is faster. [`int8`](deploying.md#int8) does not apply to training"
    )
    JIT_COMPILE: bool | Literal["auto"] = option(
        "auto", "Compile with XLA. `auto` does so on a GPU, and in part on a CPU"
    )
    SCHEDULER: str | None = option(
        None, "The address of a [Dask scheduler](scaling.md#large-collections-on-dask) for feature extraction"
    )


def _same_as(options: Any, name: str) -> Any:
    """A setting with the default, the limits and the description of a keyword argument."""
    declared = options.__pydantic_fields__[name]
    field = Field(default=declared.default, description=declared.description, serialization_alias=name)
    field.metadata = list(declared.metadata)
    return field


class NetworkSettings(OptionGroup):
    """The network's sizes and switches. [Layers](layers.md) gives its equations and its variants."""

    NORMALIZE_FEATURES: bool = _same_as(NetworkOptions, "normalize_features")
    FEATURE_NOISE: float = _same_as(NetworkOptions, "feature_noise")
    ENCODER: str = _same_as(NetworkOptions, "encoder")
    ENCODER_HIDDEN_SIZE: int = _same_as(NetworkOptions, "encoder_size")
    ENCODER_LAYERS: int = _same_as(NetworkOptions, "encoder_layers")
    BIDIRECTIONAL_ENCODER: bool = _same_as(NetworkOptions, "bidirectional")
    TARGET_TEXT_EMBEDDING_SIZE: int = _same_as(NetworkOptions, "embedding_size")
    TRAIN_EMBEDDINGS: bool = _same_as(NetworkOptions, "train_embeddings")
    DECODER: str = _same_as(NetworkOptions, "decoder")
    DECODER_HIDDEN_SIZE: int = _same_as(NetworkOptions, "decoder_size")
    DECODER_LAYERS: int = _same_as(NetworkOptions, "decoder_layers")
    ATTENTION: Attention = _same_as(NetworkOptions, "attention")
    ATTENTION_SIZE: int = _same_as(NetworkOptions, "attention_size")
    CONTEXT_GATE: bool = _same_as(NetworkOptions, "context_gate")
    GATE_IN_OUTPUT: bool = _same_as(NetworkOptions, "gate_in_output")
    INITIAL_STATE_BIAS: bool = _same_as(NetworkOptions, "initial_state_bias")
    CONTEXT_IN_OUTPUT: bool = _same_as(NetworkOptions, "context_in_output")
    DEEP_OUTPUT_LAYERS: OutputLayers = _same_as(NetworkOptions, "output_layers")
    LAYER_NOISE: float = _same_as(NetworkOptions, "layer_noise")
    LAYER_NORMALIZATION: bool = _same_as(NetworkOptions, "layer_normalization")
    RECURRENT_INITIALIZER: RecurrentInitializer = _same_as(NetworkOptions, "recurrent_initializer")
    WORD_GROUNDING_SIZE: int = _same_as(NetworkOptions, "grounding_size")
    WORD_COVERAGE: bool = _same_as(NetworkOptions, "word_coverage")
    DROPOUT_P: float = _same_as(NetworkOptions, "dropout")
    DROPOUT_ON: DropoutOn = _same_as(NetworkOptions, "dropout_on")


class SearchSettings(OptionGroup):
    """[How to search](captioning.md#choosing-a-search). A model stores these, except for `multinomial` and `N_BEST`."""

    SAMPLING: Sampling = _same_as(SearchOptions, "sampling")
    BEAM_SIZE: int = _same_as(SearchOptions, "beam_size")
    LENGTH_PENALTY: float = _same_as(SearchOptions, "length_penalty")
    TEMPERATURE: float = _same_as(SearchOptions, "temperature")
    TOP_K: int = _same_as(SearchOptions, "top_k")
    TOP_P: float = _same_as(SearchOptions, "top_p")
    CONSENSUS_SAMPLES: int = _same_as(SearchOptions, "consensus_samples")
    N_BEST: int = _same_as(SearchOptions, "n_best")
    STYLE: str | None = _same_as(SearchOptions, "style")
    GUIDANCE: float = _same_as(SearchOptions, "guidance")
    REPEAT_WORDS: bool = _same_as(SearchOptions, "repeat_words")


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


class TuningOptions(OptionGroup):
    """The random search of [`abivirnet tune`](training.md#tuning). The papers' presets define their own."""

    TUNE_TRIALS: Count = option(10, "Models to train. Raise it to continue an earlier search")
    TUNE_SPACE: dict[str, Range | Annotated[tuple[bool | int | float | str, ...], Field(min_length=1)]] = option(
        {},
        'A range or choices per setting: `{"LR": {"low": 1e-4, "high": 1e-2, "log": True}, "DROPOUT_P": [0, 0.5]}`',
    )
