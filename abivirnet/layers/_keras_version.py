"""Refuses Keras 2, whose own errors would not name the cause."""

from typing import Any

import keras

if int(keras.__version__.partition(".")[0]) < 3:
    raise ImportError(f"abivirnet needs Keras 3, and this is {keras.__version__}. Run: pip install --upgrade keras")


class Keras3Layer(keras.layers.Layer):
    """Beside Keras 3, `tf.keras` may still be the legacy `tf_keras` package."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if any(type(value).__module__.startswith("tf_keras.") for value in keras.tree.flatten(args)):
            raise TypeError(
                f"{type(self).__name__} is a Keras 3 layer, and its input is from legacy Keras 2 (tf_keras). "
                "Build the model with `import keras`, or unset TF_USE_LEGACY_KERAS."
            )
        return super().__call__(*args, **kwargs)
