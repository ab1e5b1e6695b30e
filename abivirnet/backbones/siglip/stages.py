"""The image tower in pieces for LiteRT, with token merging (Bolya et al., 2023) that may be run between them.

What passes from piece to piece is `(1, tokens, width + 1)`. The last value of a token is the logarithm of how many
patches it stands for, and attention weighs it by that many.
"""

from collections.abc import Iterator, Mapping
from functools import partial

import keras
import numpy as np
from keras import ops

from abivirnet.backbones.siglip.network import IMAGE_SIZE, image_layers, layer_norm, make_layer, take_tensors
from abivirnet.base.ops import Tensor

# After how many blocks, how many of the 196 tokens go.
MERGED = {2: 26, 4: 26, 6: 26, 8: 24, 10: 20}


def image_stages(tensors: dict[str, np.ndarray]) -> Iterator[keras.Model]:
    """A float32 model for each layer."""
    width = tensors["embeddings.position_embedding.weight"].shape[1]
    layers = (
        make_layer(kind, take_tensors(tensors, prefix), prefix, "float32") for kind, prefix in image_layers(tensors)
    )
    image = keras.Input((IMAGE_SIZE, IMAGE_SIZE, 3))
    yield keras.Model(image, ops.pad(next(layers)(image), ((0, 0), (0, 0), (0, 1))))
    for layer in layers:
        tokens = keras.Input((None, width + 1))
        log_sizes = tokens[:, :, width:]
        outputs = layer(tokens[:, :, :width], log_sizes)
        is_pooled = len(outputs.shape) == 2
        yield keras.Model(tokens, outputs if is_pooled else ops.concatenate([outputs, log_sizes], -1))


def merging_stages(tensors: Mapping[str, np.ndarray]) -> Iterator[tuple[int, keras.Model]]:
    """Each with the number of the stage that it follows."""
    count, width = tensors["embeddings.position_embedding.weight"].shape
    for blocks, merged in MERGED.items():
        norm = f"encoder.layers.{blocks}.layer_norm1"
        if f"{norm}.bias" in tensors:
            merge = partial(_merge, count=merged, gain=tensors[f"{norm}.weight"], bias=tensors[f"{norm}.bias"])
            tokens = keras.Input((count, width + 1))
            count -= merged
            yield blocks, keras.Model(tokens, keras.layers.Lambda(merge, (count, width + 1))(tokens))


def _merge(x: Tensor, count: int, gain: np.ndarray, bias: np.ndarray) -> Tensor:
    """Each even token finds the odd one that the next block would see as most like it. The closest pairs merge."""
    tokens = x[0, :, :-1]
    sizes = ops.exp(x[0, :, -1:])
    seen = ops.normalize(layer_norm(tokens, gain, bias))
    likeness = ops.matmul(seen[::2], ops.transpose(seen[1::2]))
    closest, partners = ops.top_k(likeness, 1)
    _, order = ops.top_k(closest[:, 0], likeness.shape[0])
    sums = ops.concatenate([tokens * sizes, sizes], axis=1)
    even = ops.take(sums[::2], order, axis=0)
    partners = ops.take(partners[:, 0], order[:count])
    is_partner = ops.equal(np.arange(likeness.shape[1], dtype="int32")[:, None], partners[None])
    odd = sums[1::2] + ops.matmul(ops.cast(is_partner, "float32"), even[:count])
    sums = ops.concatenate([even[count:], odd])
    return ops.concatenate([sums[:, :-1] / sums[:, -1:], ops.log(sums[:, -1:])], axis=1)[None]
