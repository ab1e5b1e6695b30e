"""The network's sizes and switches. Their names are fields of `model.json`."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, TypedDict

from pydantic import Field, ValidationError, field_validator
from pydantic.dataclasses import dataclass

from abivirnet.base.options import ANY_CASE, CHECKED, Share, one_of, option
from abivirnet.models.decoders import DECODERS

Attention = Literal["additive", "dot", "scaled_dot", "uniform"]
DropoutOn = Literal["inputs", "states"]
Width = Annotated[int, Field(ge=1, le=20_000)]
RecurrentInitializer = Literal["glorot_uniform", "orthogonal"]
OutputLayers = tuple[tuple[Annotated[Literal["linear", "tanh", "relu", "sigmoid"], ANY_CASE], Width], ...]


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class NetworkOptions:
    """The network's sizes and switches. [Layers](layers.md) gives its equations and its variants."""

    normalize_features: bool = option(
        True, "Scale each stream to unit length, then standardise it with the train split's statistics"
    )
    feature_noise: Share = option(0.0, "Standard deviation of the noise that training adds to the features")
    encoder: str = option("lstm", "`lstm`, or the name of [an encoder of your own](extending.md#an-encoder)")
    encoder_size: Width = option(128, "Encoder units in each direction")
    encoder_layers: Annotated[int, Field(ge=0, le=16)] = option(1, "Encoder layers. 0 removes the encoder")
    bidirectional: bool = option(True, "False makes the encoder read forwards only")
    embedding_size: Width = option(256, "Width of the word embeddings, and of the layer before the softmax")
    train_embeddings: bool = option(True, "False freezes the word embeddings")
    decoder: Annotated[str, one_of(DECODERS)] = option("lstm", f"One of {', '.join(f'`{name}`' for name in DECODERS)}")
    decoder_size: Width = option(512, "Width of the decoder's state")
    decoder_layers: Annotated[int, Field(ge=1, le=16)] = option(1, "Layers after the first are plain LSTMs")
    attention: Annotated[Attention, ANY_CASE] = option("additive", "How frames are scored. `uniform` is mean pooling")
    attention_size: Width = option(256, "Width of the attention's keys and queries")
    context_gate: bool = option(False, "Scale the attended context by a learned gate")
    gate_in_output: bool = option(False, "Also apply the context gate in the output layer")
    initial_state_bias: bool = option(False, "Add biases to the decoder's initial state")
    context_in_output: bool = option(True, "Feed the context to the output layer, as `S z_t`")
    output_layers: Annotated[OutputLayers, Field(max_length=16)] = option(
        (), 'Further dense layers before the softmax, as in `[("linear", 420)]`. Also `tanh`, `relu` or `sigmoid`'
    )
    layer_noise: Share = option(
        0.0, "Standard deviation of the noise that training adds [after each layer](layers.md#variants)"
    )
    layer_normalization: bool = option(False, "Normalise each vector over its features, at the same places")
    recurrent_initializer: Annotated[RecurrentInitializer, ANY_CASE] = option(
        "glorot_uniform", "How the kernels from one state to the next start"
    )
    grounding_size: Annotated[int, Field(ge=0, le=768)] = option(
        0, "Width of the [word vectors](training.md#word-grounding-and-coverage). 0 disables them. SigLIP only"
    )
    word_coverage: bool = option(False, "Discourage words that are already in the caption. Needs word grounding")
    dropout: Share = option(0.0, "Dropout rate on the encoder's states, the layer before the softmax, and `DROPOUT_ON`")
    dropout_on: Annotated[DropoutOn, ANY_CASE] = option(
        "inputs", "`inputs` drops features and word embeddings. `states` drops the decoder's outputs"
    )


class NetworkKeywords(TypedDict, total=False):
    """The same as keywords, of which None is one not given."""

    normalize_features: bool | None
    feature_noise: float | None
    encoder: str | None
    encoder_size: int | None
    encoder_layers: int | None
    bidirectional: bool | None
    embedding_size: int | None
    train_embeddings: bool | None
    decoder: str | None
    decoder_size: int | None
    decoder_layers: int | None
    attention: Attention | None
    attention_size: int | None
    context_gate: bool | None
    gate_in_output: bool | None
    initial_state_bias: bool | None
    context_in_output: bool | None
    output_layers: OutputLayers | None
    layer_noise: float | None
    layer_normalization: bool | None
    recurrent_initializer: RecurrentInitializer | None
    grounding_size: int | None
    word_coverage: bool | None
    dropout: float | None
    dropout_on: DropoutOn | None


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class Architecture(NetworkOptions):
    """`NetworkOptions` with the sizes that the data decides: each stream's width, and the number of tokens."""

    feature_widths: tuple[int, ...]
    vocabulary_size: int
    tie_embeddings: bool = False  # no setting gives this, but a stored model may have it

    @field_validator("*", mode="wrap")
    @classmethod
    def _without_limits(cls, value: Any, validate: Callable[[Any], Any]) -> Any:
        """The limits catch slips in settings. A model that was made in Python may be past them, and must load."""
        try:
            return validate(value)
        except ValidationError as error:
            if error.errors()[0]["type"].startswith(("less_than", "greater_than")):
                return value
            raise
