"""The few things that Keras leaves to each backend: compiling functions, and finding a GPU."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import keras
import numpy as np

_converting = ContextVar("converting", default=False)
_may_fuse = True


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


@cache
def has_xla() -> bool:
    """TensorFlow's plug-ins, such as Apple's, bring GPUs that XLA cannot compile for."""
    if keras.backend.backend() != "tensorflow" or gpu_generation() != 0:
        return True
    import tensorflow as tf

    return tf.test.is_built_with_rocm()


def allow_fusing(allowed: bool) -> None:
    """For the whole process, since `fused` functions are made as their modules load."""
    global _may_fuse
    _may_fuse = allowed


@contextmanager
def converting() -> Iterator[None]:
    """What is traced in here takes the forms that LiteRT has fast, built-in operations for."""
    token = _converting.set(True)
    try:
        yield
    finally:
        _converting.reset(token)


def is_converting() -> bool:
    return _converting.get()


def needs_fixed_shapes(jit: bool) -> bool:
    """Whether every new shape costs a compilation."""
    return jit or keras.backend.backend() == "jax"


def numpy_view(tensor: Any) -> np.ndarray:
    """A tensor's values, to be read only. Keras's own conversion copies them."""
    return keras.ops.convert_to_numpy(tensor) if keras.backend.backend() == "torch" else np.asarray(tensor)


def dense(gradient: Any) -> Any:
    """Sums TensorFlow's `IndexedSlices` into a tensor. Keras's own conversion leaves them as they are."""
    if keras.backend.backend() != "tensorflow":
        return gradient
    import tensorflow as tf

    return tf.convert_to_tensor(gradient)


def fused(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles a chain of elementwise steps into one pass over memory, inside a graph that is not under XLA.

    On a CPU, oneDNN has the faster matrix products and XLA the faster rest, so TensorFlow gets both this way.
    """
    if keras.backend.backend() != "tensorflow":
        return function
    import tensorflow as tf

    compiled = tf.function(function, jit_compile=True, autograph=False)

    def call(*arguments: Any) -> Any:
        return (compiled if _may_fuse and has_xla() and not is_converting() else function)(*arguments)

    return call


def trace_step_once(model: keras.Model, batches: Any) -> None:
    """Keras would trace the training step for the first batch's shape, and again for each axis that it saw vary."""
    if keras.backend.backend() != "tensorflow" or model.jit_compile:
        return
    import tensorflow as tf

    step = tf.function(model.train_step, input_signature=[batches.element_spec], autograph=False)
    model.train_function = lambda iterator: step(next(iterator))


def compile_model(model: keras.Model, jit: bool) -> Callable[[np.ndarray], Any]:
    compiled = compile_function(lambda inputs: model(inputs), model.variables, jit)
    return compiled if jit else never_alone(compiled, model.variables)


def never_alone(function: Callable[[np.ndarray], Any], variables: Sequence[Any]) -> Callable[[np.ndarray], Any]:
    """Doubles a lone image. On AVX2, oneDNN convolves one with its reference code, hundreds of times slower."""
    convolves_images = any(variable.ndim == 4 for variable in variables)
    if not convolves_images or keras.backend.backend() != "tensorflow":
        return function
    return lambda images: function(np.repeat(images, 2, axis=0))[:1] if len(images) == 1 else function(images)


def compile_function(
    function: Callable[..., Any], variables: Sequence[Any] = (), jit: bool = False, free_axes: int = 1
) -> Any:
    """Compiles an inference function that reads the current values of `variables`. JAX always uses XLA.

    Without XLA, one graph serves any size of each argument's first `free_axes`, apart from widths and kernels. Graphs
    made for particular sizes round differently, so a result would depend on its batch and on earlier calls.
    """
    if keras.backend.backend() == "tensorflow":
        import tensorflow as tf

        traced = tf.function(function, jit_compile=jit, autograph=False)
        graphs: dict[tuple[Any, ...], Any] = {}

        def spec(tensor: Any) -> Any:
            free = len(tensor.shape)
            if tf.as_dtype(tensor.dtype).is_floating:  # its last axis is a width, and a matrix is a kernel
                free = free - 1 if free > 2 else 0
            free = min(free, free_axes)
            return tf.TensorSpec([None] * free + list(tensor.shape[free:]), tensor.dtype)

        def call(*arguments: Any) -> Any:
            specs = tf.nest.map_structure(spec, arguments)
            key = tuple(tf.nest.flatten(specs))
            if key not in graphs:
                graphs[key] = traced.get_concrete_function(*specs)
            return graphs[key](*tf.nest.map_structure(tf.convert_to_tensor, arguments))

        return traced if jit else call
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
