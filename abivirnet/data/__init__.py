"""Captions, vocabulary, features, and the Dataset that holds them together."""

from abivirnet.data.batches import BatchShape
from abivirnet.data.dataset import Dataset
from abivirnet.data.vocabulary import Vocabulary
from abivirnet.data.word_vectors import read_word_vectors

__all__ = ["BatchShape", "Dataset", "Vocabulary", "read_word_vectors"]
