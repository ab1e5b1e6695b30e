"""The settings that belong to a run as a whole, and to tuning."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.dataclasses import dataclass

from abivirnet._options import ANY_CASE, CHECKED, Count, UserPath, option
from abivirnet._runtime import Precision


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class RunOptions:
    """What is done, where, and on which hardware."""

    preset: str | None = option(None, "Fills in what is not set. None is `recommended`, or `demo` until data is named")
    mode: Annotated[Literal["training", "sampling"], ANY_CASE] = option(
        "training", "`sampling` captions with the trained model"
    )
    store_path: UserPath | None = option(None, "[The run's folder](commands.md#a-runs-folder). None is under `runs/`")
    overwrite: bool = option(False, "Replace the model that is there, and results that you have edited")
    cache_path: UserPath = option(Path("cache"), "The feature store and the demo's clips. Safe to delete")
    precision: Annotated[Precision, ANY_CASE] = option(
        "auto", "`auto` takes bfloat16 where it is faster. [`int8`](speed.md#int8) is for extraction and search only"
    )
    jit_compile: bool | Literal["auto"] = option(
        "auto", "Compile with XLA. `auto` does so on a GPU, and in part on a CPU"
    )
    distribute: Annotated[Literal["mirrored", "multi_worker"] | None, ANY_CASE] = option(
        None, "`mirrored` or `multi_worker`, to [train on several devices](scaling.md)"
    )
    scheduler: str | None = option(
        None, "The address of a [Dask scheduler](scaling.md#a-collection-on-dask), to use its workers"
    )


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


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class TuningOptions:
    """`abivirnet tune` needs `pip install -e ".[tune]"`. It trains models in `STORE_PATH` (default `runs/tune`) with
    settings drawn at random, and prints the best by `STOP_METRIC` on validation. The same command resumes. Each of the
    papers' presets has its paper's search.
    """

    tune_trials: Count = option(10, "Models to train. A larger number goes on with an earlier search")
    tune_space: dict[str, Range | Annotated[tuple[bool | int | float | str, ...], Field(min_length=1)]] = option(
        {},
        'Setting to a range, or to choices: `{"LR": {"low": 1e-4, "high": 1e-2, "log": True}, "DROPOUT_P": [0, 0.5]}`',
    )
