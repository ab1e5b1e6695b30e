"""Keras layers for describing a sequence of frames. They need nothing but Keras."""

from abivirnet.layers import _keras_version, word_grounding  # noqa: F401 (one checks, and one registers its layer)
from abivirnet.layers.attention_lstm import AttentionGRU, AttentionLSTM
from abivirnet.layers.attention_penalty import AttentionPenalty
from abivirnet.layers.conditional import ConditionalGRU, ConditionalLSTM
from abivirnet.layers.deep_output import DeepOutput
from abivirnet.layers.feature_normalization import FeatureNormalization
from abivirnet.layers.sequence_lstm import SequenceLSTM
from abivirnet.layers.word_logits import WordLogits

__all__ = [
    "AttentionGRU",
    "AttentionLSTM",
    "AttentionPenalty",
    "ConditionalGRU",
    "ConditionalLSTM",
    "DeepOutput",
    "FeatureNormalization",
    "SequenceLSTM",
    "WordLogits",
]
