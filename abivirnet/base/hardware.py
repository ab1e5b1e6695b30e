"""What can be told of this machine without starting Keras."""

import os
from ctypes.util import find_library
from functools import cache
from importlib import metadata
from pathlib import Path

from abivirnet.base.messages import log

_NVIDIA_DRIVERS = (Path("/proc/driver/nvidia/version"), Path("/usr/lib/wsl/lib/libcuda.so"))
_CUDNN_PACKAGES = ("nvidia-cudnn-cu12", "nvidia-cudnn-cu13")
_OTHER_GPU_PACKAGES = ("tensorflow-metal", "tensorflow-rocm")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cpu_has_bfloat16() -> bool:
    description = Path("/proc/cpuinfo")
    flags = description.read_text().split() if description.exists() else []
    return "avx512_bf16" in flags or "amx_bf16" in flags


def has_nvidia_gpu() -> bool:
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not is_hidden and any(path.exists() for path in _NVIDIA_DRIVERS)


def may_have_usable_gpu() -> bool:
    """Whether it is worth starting Keras to ask."""
    if any(map(_is_installed, _OTHER_GPU_PACKAGES)):
        return True
    return has_nvidia_gpu() and (any(map(_is_installed, _CUDNN_PACKAGES)) or find_library("cudnn") is not None)


@cache
def mention_unused_gpu() -> None:
    """Call it on finding that the work will run on the CPU. It speaks once in a process."""
    if has_nvidia_gpu():
        extra = '".[cuda]"' if os.environ.get("KERAS_BACKEND", "tensorflow") == "tensorflow" else "its CUDA build"
        log.warning(
            f"This machine has an NVIDIA GPU that Keras's backend cannot use. In the checkout, pip install {extra}, "
            "or set CUDA_VISIBLE_DEVICES=-1 to stay on the CPU."
        )


def _is_installed(package: str) -> bool:
    return any(True for _ in metadata.distributions(name=package))
