"""The image tower of SigLIP (Zhai et al., 2023): a vision transformer with attention pooling."""

from collections.abc import Iterator, Mapping
from typing import Any

import keras
import numpy as np
from keras import ops

from abivirnet.backbones.siglip.weights import REPOSITORY, read_siglip_weights
from abivirnet.base.backend import fused
from abivirnet.base.files import PathLike
from abivirnet.base.messages import AbivirnetError
from abivirnet.base.ops import Shape, Tensor, project

IMAGE_SIZE = 224
PATCH_SIZE = 16
HEAD_SIZE = 64

Prefix = str | tuple[str, ...]  # how the names of a layer's tensors begin


def SigLIP(weights: PathLike | None = None, dtype: str = "float32") -> keras.Model:
    """Maps RGB images `(n, 224, 224, 3)`, scaled to -1..1, to their 768-wide pooled embeddings.

    Args:
        weights: A folder with `model.safetensors`. None downloads `google/siglip-base-patch16-224`.
        dtype: The Keras dtype policy of the layers. The output is always float32.
    """
    return build_siglip(read_siglip_weights(weights), dtype)


def build_siglip(tensors: Mapping[str, np.ndarray], dtype: str) -> keras.Model:
    x = images = keras.Input((IMAGE_SIZE, IMAGE_SIZE, 3), name="images")
    for kind, prefix in _image_layers(tensors):
        x = _apply(kind, tensors, prefix, dtype, x)
    return keras.Model(images, x, name="siglip")


def siglip_stages(tensors: dict[str, np.ndarray]) -> Iterator[keras.Model]:
    """A float32 model for each layer. It takes the tensors out as it goes, so that none is in memory twice."""
    return _stages(tensors, _image_layers(tensors), (IMAGE_SIZE, IMAGE_SIZE, 3))


def text_stages(tensors: dict[str, np.ndarray]) -> Iterator[keras.Model]:
    return _stages(tensors, _text_layers(tensors), tensors["embeddings.position_embedding.weight"].shape)


def _stages(tensors: dict[str, np.ndarray], layers: list[tuple[type, Prefix]], shape: Shape) -> Iterator[keras.Model]:
    for kind, prefix in layers:
        own = {name: tensors.pop(name) for name in list(tensors) if name.startswith(prefix)}
        inputs = keras.Input(shape)
        stage = keras.Model(inputs, _apply(kind, own, prefix, "float32", inputs))
        shape = stage.output.shape[1:]
        yield stage


def build_text_encoder(tensors: Mapping[str, np.ndarray], dtype: str) -> keras.Model:
    """The text tower between its embeddings and its head."""
    x = tokens = keras.Input(tensors["embeddings.position_embedding.weight"].shape)
    for kind, prefix in _text_layers(tensors):
        x = _apply(kind, tensors, prefix, dtype, x)
    return keras.Model(tokens, x)


def _image_layers(tensors: Mapping[str, np.ndarray]) -> list[tuple[type, Prefix]]:
    if len(tensors["embeddings.position_embedding.weight"]) != (IMAGE_SIZE // PATCH_SIZE) ** 2:
        raise AbivirnetError(f"These SigLIP weights are for another image or patch size. Use those of {REPOSITORY}.")
    return [(PatchEmbedding, "embeddings."), *_blocks(tensors), (AttentionPooling, ("head.", "post_layernorm."))]


def _text_layers(tensors: Mapping[str, np.ndarray]) -> list[tuple[type, Prefix]]:
    return [*_blocks(tensors), (LastToken, "final_layer_")]


def _blocks(tensors: Mapping[str, np.ndarray]) -> list[tuple[type, Prefix]]:
    count = sum(name.endswith("layer_norm1.bias") for name in tensors)
    return [(TransformerBlock, f"encoder.layers.{depth}.") for depth in range(count)]


def _apply(kind: type, tensors: Mapping[str, np.ndarray], prefix: Prefix, dtype: str, x: Tensor) -> Any:
    """Makes a layer that holds the tensors under `prefix`, and calls it on `x`."""
    strip = prefix if isinstance(prefix, str) else ""
    # PyTorch stores a dense kernel as (outputs, inputs).
    own = {
        name.removeprefix(strip): value.T if value.ndim == 2 and "embedding" not in name else value
        for name, value in tensors.items()
        if name.startswith(prefix)
    }
    layer = kind({name: value.shape for name, value in own.items()}, dtype=dtype)
    for name, value in own.items():
        layer.tensors[name].assign(value)
    return layer(x)


class _PublishedLayer(keras.layers.Layer):
    """A layer whose weights go by their published names."""

    def __init__(self, shapes: Mapping[str, Shape], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.tensors = {name: self.add_weight(tuple(shapes[name]), "zeros", name=name) for name in sorted(shapes)}

    def build(self, input_shape: Shape) -> None:
        pass

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"shapes": {name: tuple(value.shape) for name, value in self.tensors.items()}}

    def dense(self, x: Tensor, name: str) -> Tensor:
        """On `(rows, width)`. With nothing between them, oneDNN fuses the product, the bias and what follows."""
        product = ops.matmul(x, self.tensors[f"{name}.weight"])
        bias = self.tensors[f"{name}.bias"].value
        # In float32, its fused kernel is a third slower than its plain one.
        return _added_apart(product, bias) if self.compute_dtype == "float32" else product + bias

    def normalize(self, x: Tensor, name: str) -> Tensor:
        return _layer_norm(x, self.tensors[f"{name}.weight"].value, self.tensors[f"{name}.bias"].value)

    def perceptron(self, x: Tensor, name: str) -> Tensor:
        return self.dense(_gelu(self.dense(x, f"{name}.fc1")), f"{name}.fc2")


@fused
def _layer_norm(x: Tensor, gain: Tensor, bias: Tensor) -> Tensor:
    wide, gain, bias = (ops.cast(part, "float32") for part in (x, gain, bias))
    centred = wide - ops.mean(wide, axis=-1, keepdims=True)
    unit = centred * ops.rsqrt(ops.mean(centred * centred, axis=-1, keepdims=True) + 1e-6)
    return ops.cast(unit * gain + bias, x.dtype)


@fused
def _added_apart(x: Tensor, bias: Tensor) -> Tensor:
    return x + bias


@fused
def _gelu(x: Tensor) -> Tensor:
    return ops.cast(ops.gelu(ops.cast(x, "float32"), approximate=True), x.dtype)


def _attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Multi-head attention over `(images, tokens, width)`. Returns a row for each query."""
    width = queries.shape[-1]

    def heads(x: Tensor) -> Tensor:
        return ops.transpose(ops.reshape(x, (-1, x.shape[1], width // HEAD_SIZE, HEAD_SIZE)), (0, 2, 1, 3))

    energies = ops.matmul(heads(queries * HEAD_SIZE**-0.5), ops.swapaxes(heads(keys), 2, 3))
    mixed = ops.matmul(ops.softmax(energies), heads(values))
    return ops.reshape(ops.transpose(mixed, (0, 2, 1, 3)), (-1, width))


@keras.saving.register_keras_serializable(package="abivirnet")
class PatchEmbedding(_PublishedLayer):
    def call(self, images: Tensor) -> Tensor:
        grid = IMAGE_SIZE // PATCH_SIZE
        kernel = self.tensors["patch_embedding.weight"]  # (width, 3, 16, 16)
        patches = ops.transpose(ops.reshape(images, (-1, grid, PATCH_SIZE, grid, PATCH_SIZE, 3)), (0, 1, 3, 5, 2, 4))
        patches = ops.reshape(patches, (-1, grid * grid, 3 * PATCH_SIZE**2))
        embedded = project(patches, ops.transpose(ops.reshape(kernel, (kernel.shape[0], -1))))
        return embedded + self.tensors["patch_embedding.bias"] + self.tensors["position_embedding.weight"]

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], *self.tensors["position_embedding.weight"].shape)


@keras.saving.register_keras_serializable(package="abivirnet")
class TransformerBlock(_PublishedLayer):
    def call(self, x: Tensor) -> Tensor:
        _, tokens, width = x.shape
        x = ops.reshape(x, (-1, width))
        normalized = self.normalize(x, "layer_norm1")
        parts = (ops.reshape(self.dense(normalized, f"self_attn.{part}_proj"), (-1, tokens, width)) for part in "qkv")
        x = self.dense(_attend(*parts), "self_attn.out_proj") + x
        return ops.reshape(self.perceptron(self.normalize(x, "layer_norm2"), "mlp") + x, (-1, tokens, width))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape


class _Pooling(_PublishedLayer):
    def compute_output_spec(self, x: Tensor) -> keras.KerasTensor:
        return keras.KerasTensor((x.shape[0], x.shape[-1]), "float32")


class LastToken(_Pooling):
    def call(self, x: Tensor) -> Tensor:
        return ops.cast(self.normalize(x[:, -1], "norm"), "float32")


@keras.saving.register_keras_serializable(package="abivirnet")
class AttentionPooling(_Pooling):
    def call(self, x: Tensor) -> Tensor:
        x = self.normalize(x, "post_layernorm")
        probes = self.tensors["head.probe"] + ops.zeros_like(x[:, :1])
        kernels = ops.split(self.tensors["head.attention.in_proj_weight"], 3, axis=1)
        biases = ops.split(self.tensors["head.attention.in_proj_bias"], 3)
        parts = (
            project(part, kernel) + bias for part, kernel, bias in zip((probes, x, x), kernels, biases, strict=True)
        )
        pooled = self.dense(_attend(*parts), "head.attention.out_proj")
        pooled = pooled + self.perceptron(self.normalize(pooled, "head.layernorm"), "head.mlp")
        return ops.cast(pooled, "float32")
