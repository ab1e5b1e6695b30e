"""Starts Keras quietly, and chooses precision and compilation for the hardware."""

import os
import platform
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

from abivirnet.base.hardware import cpu_has_bfloat16, may_have_usable_gpu, mention_unused_gpu
from abivirnet.base.messages import AbivirnetError

Precision = Literal["auto", "float32", "bfloat16", "int8"]


@dataclass(frozen=True)
class Runtime:
    """For what runs on Keras."""

    training_dtype: str
    inference_dtype: str
    jit: bool


def check_precision(precision: str) -> None:
    if precision not in get_args(Precision):
        raise AbivirnetError(f"The precision cannot be {precision!r}. Use auto, float32, bfloat16 or int8.")


def choose_runtime(precision: str = "auto", jit: bool | str | None = None) -> Runtime:
    """Keras has no int8, so that counts as `auto`. `jit` is JIT_COMPILE, where the caller has settings."""
    check_precision(precision)
    start_keras()
    from abivirnet.base.backend import allow_fusing, gpu_generation, has_xla

    generation = gpu_generation()
    if generation is None:
        mention_unused_gpu()
    if jit is not None:
        allow_fusing(bool(jit))
    # Without the instructions, or without oneDNN to use them, bfloat16 is emulated and slower than float32.
    fast_on_cpu = cpu_has_bfloat16() and os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "1"
    fast_bfloat16 = fast_on_cpu if generation is None else generation >= 8
    bfloat16 = fast_bfloat16 if precision in ("auto", "int8") else precision == "bfloat16"
    return Runtime(
        training_dtype="mixed_bfloat16" if bfloat16 else "float32",
        inference_dtype="bfloat16" if bfloat16 else "float32",
        jit=generation is not None and has_xla() if jit in ("auto", None) else bool(jit),
    )


def is_on_cpu() -> bool:
    """Starts Keras only where the answer may be no."""
    if "keras" in sys.modules or may_have_usable_gpu():
        start_keras()
        from abivirnet.base.backend import gpu_generation

        if gpu_generation() is not None:
            return False
    mention_unused_gpu()
    return True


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
    is_quiet = os.environ["TF_CPP_MIN_LOG_LEVEL"] == "3"
    with standard_error_held_back() if is_quiet else nullcontext():
        import keras  # noqa: F401
    if "tensorflow" in sys.modules and is_quiet:
        sys.modules["tensorflow"].get_logger().setLevel("ERROR")


@contextmanager
def standard_error_held_back() -> Iterator[None]:
    """Drops what native code writes there."""
    standard_error = os.dup(2)
    try:
        with tempfile.TemporaryFile() as held_back:
            os.dup2(held_back.fileno(), 2)
            yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
