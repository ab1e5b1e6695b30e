"""GoogLeNet (Szegedy et al., 2015) up to its last pooling layer, as Caffe computes it."""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from abivirnet.backbones.googlenet.weights import INCEPTION, read_googlenet_weights
from abivirnet.base.files import PathLike
from abivirnet.base.ops import Shape, Tensor, project


def GoogLeNet(weights: PathLike = "imagenet", dtype: str = "float32") -> keras.Model:
    """Maps BGR images `(n, 224, 224, 3)`, 0 to 255 minus the mean, to the 1,024 values of `pool5/7x7_s1`.

    Give it at least two images at a time. On some CPUs, a batch of one is hundreds of times slower.

    Args:
        weights: A `.caffemodel` file, or `"imagenet"`, `"places205"` or `"places365"` to download the published one.
        dtype: The Keras dtype policy of the layers. The output is always float32.
    """
    return build_googlenet(read_googlenet_weights(weights), dtype)


def build_googlenet(tensors: Mapping[str, np.ndarray], dtype: str, size: int = 224) -> keras.Model:
    def convolve(x: Tensor, name: str, strides: int = 1, padding: str = "same") -> Tensor:
        kernel, bias = (tensors[f"{name}/{part}"] for part in ("kernel", "bias"))
        layer = layers.Conv2D(
            len(bias),
            len(kernel),
            strides,
            padding,
            activation="relu",
            kernel_initializer="zeros",
            dtype=dtype,
            name=name.replace("/", "_"),
        )
        x = layer(x)
        layer.set_weights([kernel, bias])
        return x

    def pool(x: Tensor, strides: int) -> Tensor:
        # On these even sizes "same" pads after the last row and column only, which is Caffe's rounding up.
        return layers.MaxPooling2D(3, strides, "same", dtype=dtype)(x)

    images = keras.Input((size, size, 3), name="images")
    x = convolve(layers.ZeroPadding2D(3, dtype=dtype)(images), "conv1/7x7_s2", strides=2, padding="valid")
    x = LocalResponseNormalization(dtype=dtype)(pool(x, 2))
    x = convolve(convolve(x, "conv2/3x3_reduce"), "conv2/3x3")
    x = LocalResponseNormalization(dtype=dtype)(x)
    for block in INCEPTION:
        if block.endswith("a"):
            x = pool(x, 2)
        branches = [
            convolve(x, f"{block}/1x1"),
            convolve(convolve(x, f"{block}/3x3_reduce"), f"{block}/3x3"),
            convolve(convolve(x, f"{block}/5x5_reduce"), f"{block}/5x5"),
            convolve(pool(x, 1), f"{block}/pool_proj"),
        ]
        x = layers.Concatenate(dtype=dtype, name=block)(branches)
    return keras.Model(images, layers.GlobalAveragePooling2D(dtype="float32")(x), name="googlenet")


@keras.saving.register_keras_serializable(package="abivirnet")
class LocalResponseNormalization(keras.layers.Layer):
    """Caffe's LRN as GoogLeNet sets it: `x / (1 + 1e-4 * mean of x^2 over 5 channels) ^ 0.75`."""

    def call(self, inputs: Tensor) -> Any:
        channels = np.arange(inputs.shape[-1])
        window = ops.convert_to_tensor((abs(channels[:, None] - channels) <= 2).astype("float32"))
        root = ops.rsqrt(1 + (1e-4 / 5) * project(inputs * inputs, window))
        return inputs * root * ops.sqrt(root)  # far cheaper than a power

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape
