"""Keras layers for describing a sequence of frames. They use no other part of the library."""

import keras

if int(keras.__version__.partition(".")[0]) < 3:  # Keras 2's own errors would not name the cause
    raise ImportError(f"abivirnet needs Keras 3, and this is {keras.__version__}. Run: pip install --upgrade keras")

from abivirnet.layers import caption_network, word_coverage, word_grounding  # noqa: F401 (saved models name their classes)
from abivirnet.layers.attention_lstm import AttentionLSTM
from abivirnet.layers.attention_penalty import AttentionPenalty
from abivirnet.layers.decoder_variants import AttentionGRU, ConditionalGRU, ConditionalLSTM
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
