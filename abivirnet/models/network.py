"""The captioning network, in the functional API."""

from dataclasses import dataclass

import keras
from keras import layers

from abivirnet.layers import (
    AttentionGRU,
    AttentionLSTM,
    ConditionalGRU,
    ConditionalLSTM,
    DeepOutput,
    FeatureNormalization,
    SequenceLSTM,
    WordLogits,
)
from abivirnet.layers.word_grounding import WordGrounding

_DECODERS = {
    "lstm": AttentionLSTM,
    "gru": AttentionGRU,
    "conditional_lstm": ConditionalLSTM,
    "conditional_gru": ConditionalGRU,
}


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """The network's sizes and switches. The settings of the same meaning are in `docs/settings.md`."""

    feature_widths: tuple[int, ...]
    vocabulary_size: int
    normalize_features: bool = True
    encoder_size: int = 128
    encoder_layers: int = 1
    bidirectional: bool = True
    embedding_size: int = 256
    tie_embeddings: bool = False
    train_embeddings: bool = True
    decoder: str = "lstm"
    decoder_size: int = 512
    decoder_layers: int = 1
    attention: str = "additive"
    attention_size: int = 256
    context_gate: bool = False
    context_in_output: bool = True
    grounding_size: int = 0
    dropout: float = 0.0
    feature_noise: float = 0.0


def build_network(architecture: Architecture, dtype: str = "float32") -> keras.Model:
    """Maps clips and the words so far to the logits of each next word, `(clips, captions, words, vocabulary)`.

    Its inputs are `frames` `(clips, frames, features)`, `frame_mask` `(clips, frames)` and `words`
    `(clips, captions, words)`. Words need no mask: padding comes last, and the decoder never looks ahead.
    """
    a = architecture
    frames = keras.Input((None, sum(a.feature_widths)), dtype="float32", name="frames")
    frame_mask = keras.Input((None,), dtype="bool", name="frame_mask")
    words = keras.Input((None, None), dtype="int32", name="words")

    def dropout(name: str) -> layers.Layer:
        return layers.Dropout(a.dropout, dtype=dtype, name=f"{name}_dropout")

    x = frames
    if a.normalize_features:
        x = FeatureNormalization(a.feature_widths, dtype=dtype, name="normalization")(x)
    if a.feature_noise:
        x = layers.GaussianNoise(a.feature_noise, dtype=dtype, name="feature_noise")(x)
    seen = x
    encoded = x = dropout("feature")(x)
    for depth in range(a.encoder_layers):
        encoded = SequenceLSTM(a.encoder_size, a.bidirectional, dtype=dtype, name=f"encoder_{depth}")(
            encoded, mask=frame_mask
        )
        encoded = dropout(f"encoder_{depth}")(encoded)
    values = layers.Concatenate(dtype=dtype, name="values")([x, encoded] if a.encoder_layers else [x])

    # A common word's gradient is a sum of many rows, so the table computes in the precision that it is stored in.
    table = layers.Embedding(
        a.vocabulary_size, a.embedding_size, dtype=_stored(dtype), trainable=a.train_embeddings, name="embedding"
    )
    embedded = dropout("word")(table(words))
    decoder = _DECODERS[a.decoder](
        a.decoder_size,
        a.attention_size,
        a.attention,
        return_attention=True,
        context_gate=a.context_gate,
        dtype=dtype,
        name="decoder_0",
    )
    states, attention = decoder([embedded, values], mask=[None, frame_mask])
    for depth in range(1, a.decoder_layers):
        states = SequenceLSTM(a.decoder_size, dtype=dtype, name=f"decoder_{depth}")(states)
    output = DeepOutput(a.embedding_size, a.context_in_output, dtype=dtype, name="deep_output")
    readout = dropout("readout")(output([states, embedded, attention, values]))
    if a.grounding_size:
        grounded = WordGrounding(a.grounding_size, dtype=dtype, name="grounding")([states, attention, seen])
        readout = layers.Concatenate(dtype=dtype, name="readout")([readout, grounded])
    tied_to = table if a.tie_embeddings else None
    logits = WordLogits(a.vocabulary_size, tied_to, a.grounding_size, dtype=dtype, name="logits")(readout)
    return keras.Model({"frames": frames, "frame_mask": frame_mask, "words": words}, logits, name="captioner")


def _stored(dtype: str) -> str:
    return keras.dtype_policies.get(dtype).variable_dtype


def encoder_of(network: keras.Model) -> keras.Model:
    """The part from `frames` and `frame_mask` to what the decoder attends to. It shares the network's weights."""
    inputs = {name: network.input[name] for name in ("frames", "frame_mask")}
    return keras.Model(inputs, network.get_layer("values").output)


def readout_of(network: keras.Model) -> keras.Model:
    """All but the last layer, so that the vocabulary can be scored on real words only, and the attention."""
    return keras.Model(network.input, [network.get_layer("logits").input, network.get_layer("decoder_0").output[1]])
