"""Keras layers for describing a sequence of frames. They need nothing but Keras."""

from abivirnet.layers.attention_lstm import AttentionLSTM
from abivirnet.layers.deep_output import DeepOutput
from abivirnet.layers.feature_normalization import FeatureNormalization
from abivirnet.layers.sequence_lstm import SequenceLSTM

__all__ = ["AttentionLSTM", "DeepOutput", "FeatureNormalization", "SequenceLSTM"]
