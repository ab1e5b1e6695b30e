"""Options as keywords, for editors. utils/write_reference.py writes this file."""

from typing import Literal, TypedDict


class SearchKeywords(TypedDict, total=False):
    sampling: Literal["max_likelihood", "multinomial", "consensus", "beam_consensus"] | None
    beam_size: int | None
    length_penalty: float | None
    temperature: float | None
    top_k: int | None
    top_p: float | None
    consensus_samples: int | None
    n_best: int | None
    max_length: int | None
    seed: int | None
    style: str | None
    guidance: float | None
    repeat_words: bool | None


class NetworkKeywords(TypedDict, total=False):
    normalize_features: bool | None
    feature_noise: float | None
    encoder: str | None
    encoder_size: int | None
    encoder_layers: int | None
    bidirectional: bool | None
    embedding_size: int | None
    tie_embeddings: bool | None
    train_embeddings: bool | None
    decoder: str | None
    decoder_size: int | None
    decoder_layers: int | None
    attention: Literal["additive", "dot", "scaled_dot", "uniform"] | None
    attention_size: int | None
    context_gate: bool | None
    gate_in_output: bool | None
    initial_state_bias: bool | None
    context_in_output: bool | None
    grounding_size: int | None
    word_coverage: bool | None
    dropout: float | None
    dropout_on: Literal["inputs", "states"] | None


class MotionKeywords(TypedDict, total=False):
    size: Literal["paper", "small"] | None
    batch_size: int | None
    lr: float | None
    max_updates: int | None
    eval_each: int | None
    patience: int | None
    dropout: float | None
    flip: bool | None
    seed: int | None
