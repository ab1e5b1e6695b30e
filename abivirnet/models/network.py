"""The captioning network, in the functional API."""

from pkgutil import resolve_name
from typing import Any

import keras
from keras import layers

from abivirnet.base.messages import AbivirnetError
from abivirnet.layers import DeepOutput, FeatureNormalization, SequenceLSTM, WordLogits
from abivirnet.layers.caption_network import CaptionNetwork
from abivirnet.layers.word_coverage import WordCoverage
from abivirnet.layers.word_grounding import WordGrounding
from abivirnet.models.architecture import Architecture
from abivirnet.models.decoders import DECODERS
from abivirnet.models.encoders.table import ENCODERS

OUTPUT_LAYER = "output_layer_"
NORMALIZED = "normalized_"

_FOUND_BY_NAME = ("embedding", "decoder_", "deep_output", OUTPUT_LAYER, NORMALIZED, "grounding", "coverage", "logits")
_DROPPED = {"inputs": ("feature", "word", "readout"), "states": ("state", "readout")}


def build_network(architecture: Architecture, dtype: str = "float32") -> keras.Model:
    """Maps clips and the words so far to the logits of each next word, `(clips, captions, words, vocabulary)`.

    Its inputs are `frames` `(clips, frames, features)`, `frame_mask` `(clips, frames)` and `words`
    `(clips, captions, words)`. Words need no mask: padding comes last, and the decoder never looks ahead.
    """
    if architecture.encoder not in ENCODERS:
        raise AbivirnetError(
            f"This model uses an encoder of your own, {architecture.encoder!r}. "
            "Give the file that defines its class with --encoder FILE (--config FILE for `evaluate`), or import it."
        )
    if architecture.grounding_size and architecture.layer_normalization:
        raise AbivirnetError("Word grounding needs the features as they are. Turn off it or layer normalisation.")
    frames = keras.Input((None, sum(architecture.feature_widths)), dtype="float32", name="frames")
    frame_mask = keras.Input((None,), dtype="bool", name="frame_mask")
    words = keras.Input((None, None), dtype="int32", name="words")

    def dropped(name: str, inputs: Any) -> Any:
        if name not in _DROPPED[architecture.dropout_on]:
            return inputs
        return layers.Dropout(architecture.dropout, dtype=dtype, name=f"{name}_dropout")(inputs)

    def regularized(name: str, inputs: Any) -> Any:
        if architecture.layer_noise:
            inputs = layers.GaussianNoise(architecture.layer_noise, dtype=dtype, name=f"{name}_noise")(inputs)
        if architecture.layer_normalization:
            inputs = layers.LayerNormalization(dtype=dtype, name=NORMALIZED + name)(inputs)
        return inputs

    # w_j = [x_j ; forward_j ; backward_j]
    features = frames
    if architecture.normalize_features:
        features = FeatureNormalization(architecture.feature_widths, dtype=dtype, name="normalization")(features)
    if architecture.feature_noise:
        features = layers.GaussianNoise(architecture.feature_noise, dtype=dtype, name="feature_noise")(features)
    parts = [dropped("feature", features)]
    if architecture.encoder_layers:
        parts.append(ENCODERS[architecture.encoder]().encode(parts[0], frame_mask, architecture, dtype))
    values = regularized("values", layers.Concatenate(dtype=dtype, name="values")(parts))

    # a_t and h_t, from E y_t-1
    embedding = layers.Embedding(
        architecture.vocabulary_size,
        architecture.embedding_size,
        # A common word's gradient is a sum of many rows, so the table computes in the precision that it is stored in.
        dtype=keras.dtype_policies.get(dtype).variable_dtype,
        trainable=architecture.train_embeddings,
        name="embedding",
    )
    embedded = dropped("word", regularized("words", embedding(words)))
    decoder = resolve_name(DECODERS[architecture.decoder])(
        architecture.decoder_size,
        architecture.attention_size,
        architecture.attention,
        return_attention=True,
        context_gate=architecture.context_gate,
        initial_state_bias=architecture.initial_state_bias,
        gate_attention=architecture.context_gate and architecture.gate_in_output,
        initial_state_noise=architecture.layer_noise,
        normalize_initial_state=architecture.layer_normalization,
        recurrent_initializer=architecture.recurrent_initializer,
        dtype=dtype,
        name="decoder_0",
    )
    states, attention = decoder([embedded, values], mask=[None, frame_mask])
    for depth in range(1, architecture.decoder_layers):
        states = SequenceLSTM(
            architecture.decoder_size,
            recurrent_initializer=architecture.recurrent_initializer,
            dtype=dtype,
            name=f"decoder_{depth}",
        )(states)
    states = regularized("states", states)

    # P tanh(Q h_t + R E y_t-1 + S z_t)
    output = DeepOutput(architecture.embedding_size, architecture.context_in_output, dtype=dtype, name="deep_output")
    readout = regularized("readout", output([dropped("state", states), embedded, attention, values]))
    for depth, (activation, units) in enumerate(architecture.output_layers):
        name = f"{OUTPUT_LAYER}{depth}"
        readout = regularized(name, layers.Dense(units, activation, dtype=dtype, name=name)(readout))
    readout = dropped("readout", readout)
    if architecture.grounding_size:
        grounding = WordGrounding(architecture.grounding_size, dtype=dtype, name="grounding")
        seen = grounding([states, attention, features])
        if architecture.word_coverage:
            sizes = architecture.vocabulary_size, architecture.grounding_size
            said = WordCoverage(*sizes, dtype=dtype, name="coverage")(words)
            seen = layers.Subtract(dtype=dtype, name="unsaid")([seen, said])
        readout = layers.Concatenate(dtype=dtype, name="readout")([readout, seen])
    tied_to = embedding if architecture.tie_embeddings else None
    logits = WordLogits(architecture.vocabulary_size, tied_to, architecture.grounding_size, dtype=dtype, name="logits")
    inputs = {"frames": frames, "frame_mask": frame_mask, "words": words}
    return CaptionNetwork(inputs, logits(readout), name="captioner")


def encoder_of(network: keras.Model) -> keras.Model:
    """The part from `frames` and `frame_mask` to what the decoder attends to. It shares the network's weights."""
    inputs = {name: network.input[name] for name in ("frames", "frame_mask")}
    values = network.get_layer("decoder_0").input[1]
    return keras.Model(inputs, values)


def readout_of(network: keras.Model) -> keras.Model:
    """All but the last layer, so that the vocabulary can be scored on real words only, and the attention."""
    decoder = network.get_layer("decoder_0")
    return keras.Model(network.input, [network.get_layer("logits").input, decoder.ungated(decoder.output[1])])


def outline(network: keras.Model) -> list[object]:
    """Its kinds of layer in order, with their arguments, the shapes of its weights, and the names that search needs."""
    free = ("name", "dtype", "trainable", "seed")

    def arguments(operation: Any) -> dict[str, object]:
        config = operation.get_config().items()
        return {name: value for name, value in config if isinstance(value, (int, float, str)) and name not in free}

    steps = [(type(operation).__name__, arguments(operation)) for operation in network.operations]
    names = [layer.name for layer in network.layers if layer.name.startswith(_FOUND_BY_NAME)]
    return [*steps, *names, *(tuple(weight.shape) for weight in network.weights)]
