"""Starts Keras quietly, and chooses precision and compilation for the hardware."""

import os
import platform
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, get_args

from abivirnet._messages import AbivirnetError

Precision = Literal["auto", "float32", "bfloat16"]


@dataclass(frozen=True)
class Runtime:
    training_dtype: str
    inference_dtype: str
    jit: bool


def choose_runtime(precision: str = "auto", jit: bool | str = "auto") -> Runtime:
    if precision not in get_args(Precision):
        raise AbivirnetError(f"The precision cannot be {precision!r}. Use auto, float32 or bfloat16.")
    start_keras()
    from abivirnet._backend import gpu_generation

    generation = gpu_generation()
    # Without the instructions, or without oneDNN to use them, bfloat16 is emulated and slower than float32.
    fast_on_cpu = cpu_has_bfloat16() and os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "1"
    fast_bfloat16 = fast_on_cpu if generation is None else generation >= 8
    bfloat16 = fast_bfloat16 if precision == "auto" else precision == "bfloat16"
    return Runtime(
        training_dtype="mixed_bfloat16" if bfloat16 else "float32",
        inference_dtype="bfloat16" if bfloat16 else "float32",
        jit=generation is not None if jit == "auto" else bool(jit),
    )


def cpu_has_bfloat16() -> bool:
    description = Path("/proc/cpuinfo")
    flags = description.read_text().split() if description.exists() else []
    return "avx512_bf16" in flags or "amx_bf16" in flags


def configure_tensorflow() -> None:
    """TensorFlow reads these as it loads, which a user's own file may make it do."""
    if "tensorflow" in sys.modules:
        return
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    if platform.machine().lower() in ("x86_64", "amd64"):
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


@cache
def start_keras() -> None:
    """Imports Keras. TensorFlow writes to standard error as it loads whatever its log level, so that is held back."""
    if "tensorflow" in sys.modules:
        return  # too late to configure it
    configure_tensorflow()
    standard_error = os.dup(2)
    try:
        with tempfile.TemporaryFile() as held_back:
            if os.environ["TF_CPP_MIN_LOG_LEVEL"] == "3":
                os.dup2(held_back.fileno(), 2)
            import keras  # noqa: F401
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
    if "tensorflow" in sys.modules and os.environ["TF_CPP_MIN_LOG_LEVEL"] == "3":
        sys.modules["tensorflow"].get_logger().setLevel("ERROR")
