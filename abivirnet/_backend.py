"""The few things that Keras leaves to each backend: compiling a function, and finding a GPU."""

from collections.abc import Callable, Sequence
from typing import Any

import keras


def gpu_generation() -> int | None:
    """The major compute capability of the first GPU (0 where it states none), or None without a GPU."""
    if keras.backend.backend() == "tensorflow":
        import tensorflow as tf

        gpus = tf.config.get_visible_devices("GPU")
        return tf.config.experimental.get_device_details(gpus[0]).get("compute_capability", [0])[0] if gpus else None
    if keras.backend.backend() == "jax":
        import jax

        device = jax.devices()[0]
        return None if device.platform == "cpu" else int(float(getattr(device, "compute_capability", 0)))
    import torch

    return torch.cuda.get_device_capability()[0] if torch.cuda.is_available() else None


def compile_function(function: Callable[..., Any], variables: Sequence[Any] = (), jit: bool = False) -> Any:
    """Compiles an inference function that reads the current values of `variables`. JAX always uses XLA."""
    if keras.backend.backend() == "tensorflow":
        import tensorflow as tf

        return tf.function(function, jit_compile=jit, reduce_retracing=True, autograph=False)
    if keras.backend.backend() == "jax":
        import jax

        @jax.jit
        def stateless(values: list[Any], *arguments: Any) -> Any:
            with keras.StatelessScope(list(zip(variables, values, strict=True))):
                return function(*arguments)

        return lambda *arguments: stateless([variable.value for variable in variables], *arguments)
    import torch

    return torch.no_grad()(
        lambda *arguments: function(*keras.tree.map_structure(keras.ops.convert_to_tensor, arguments))
    )
