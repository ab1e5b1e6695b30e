"""The network's sizes and switches. Their names are fields of `model.json`."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, field_validator
from pydantic.dataclasses import dataclass

from abivirnet._options import ANY_CASE, CHECKED, Share, one_of, option
from abivirnet.models.decoders import DECODERS

Width = Annotated[int, Field(ge=1, le=20_000)]


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class NetworkOptions:
    """The network's sizes and switches. [Layers](layers.md) gives its equations and its variants."""

    normalize_features: bool = option(
        True, "Scale each stream to unit length, then centre it and give it variance 1, as measured on the train split"
    )
    feature_noise: Share = option(0.0, "Standard deviation of the noise that training adds to the features")
    encoder: str = option("lstm", "Or the name of [an encoder of your own](extending.md#an-encoder)")
    encoder_size: Width = option(128, "In each direction", setting="ENCODER_HIDDEN_SIZE")
    encoder_layers: Annotated[int, Field(ge=0, le=16)] = option(1, "0 has no encoder")
    bidirectional: bool = option(True, "False reads forwards only", setting="BIDIRECTIONAL_ENCODER")
    embedding_size: Width = option(
        256, "Word embeddings, and the layer before the softmax", setting="TARGET_TEXT_EMBEDDING_SIZE"
    )
    tie_embeddings: bool = option(False, "The embeddings are also the softmax's kernel")
    train_embeddings: bool = option(True, "False keeps them as they start")
    decoder: Annotated[str, one_of(DECODERS)] = option("lstm", f"One of {', '.join(f'`{name}`' for name in DECODERS)}")
    decoder_size: Width = option(512, "Width of the decoder's state", setting="DECODER_HIDDEN_SIZE")
    decoder_layers: Annotated[int, Field(ge=1, le=16)] = option(1, "Further layers are plain LSTMs above the decoder")
    attention: Annotated[Literal["additive", "dot", "scaled_dot", "uniform"], ANY_CASE] = option(
        "additive", "How frames are scored. `uniform` is mean pooling"
    )
    attention_size: Width = option(256, "Width of its keys and queries")
    context_gate: bool = option(False, "A learned scalar gate on the context")
    gate_in_output: bool = option(False, "That gate also scales the context that the output layer reads")
    initial_state_bias: bool = option(False, "The layers that give the decoder's first state have biases")
    context_in_output: bool = option(True, "The `S z_t` term of the output layer")
    grounding_size: Annotated[int, Field(ge=0, le=768)] = option(
        0,
        "Width of the [fixed word vectors](quality.md#word-grounding). 0 has none. SigLIP only",
        setting="WORD_GROUNDING_SIZE",
    )
    word_coverage: bool = option(False, "With word grounding, a word is [used up](quality.md#word-grounding) once said")
    dropout: Share = option(
        0.0,
        "On the encoder's states, the layer before the softmax, and what `DROPOUT_ON` names",
        setting="DROPOUT_P",
    )
    dropout_on: Annotated[Literal["inputs", "states"], ANY_CASE] = option(
        "inputs", "The features and the word embeddings, or the decoder's states as the output layer reads them"
    )


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class Architecture(NetworkOptions):
    """`NetworkOptions` with the sizes that the data decides: each stream's width, and the number of tokens."""

    feature_widths: tuple[int, ...]
    vocabulary_size: int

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
