"""A Transformer in place of the BLSTM. This file is also a config.py:

abivirnet run --config examples/custom_encoder.py
abivirnet caption cache/demo/videos/clip400.mp4 --model runs/transformer --encoder examples/custom_encoder.py
"""

from typing import Any

from abivirnet.models import Encoder, NetworkOptions


class Transformer(Encoder):
    name = "transformer"

    def encode(self, frames: Any, mask: Any, options: NetworkOptions, dtype: str) -> Any:
        from keras import layers, ops  # here, so that reading the settings does not start Keras

        width = options.encoder_size
        places = ops.cumsum(ops.cast(mask, "int32"), axis=1)  # 1, 2, 3, ...: attention alone knows no order
        tokens = layers.Dense(width, dtype=dtype)(frames)
        tokens += layers.Embedding(NUM_FRAMES + 1, width, embeddings_initializer="he_normal", dtype=dtype)(places)
        for _ in range(options.encoder_layers):
            attention = layers.MultiHeadAttention(4, width // 4, dropout=options.dropout, dtype=dtype)
            normalized = layers.LayerNormalization(dtype=dtype)(tokens)
            tokens += attention(normalized, normalized, attention_mask=mask[:, None, :])
            hidden = layers.Dense(2 * width, "gelu", dtype=dtype)(layers.LayerNormalization(dtype=dtype)(tokens))
            tokens += layers.Dense(width, dtype=dtype)(hidden)
        return layers.LayerNormalization(dtype=dtype)(tokens)


ENCODER = "transformer"
NUM_FRAMES = 8
STORE_PATH = "runs/transformer"
