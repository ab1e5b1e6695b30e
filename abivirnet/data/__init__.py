"""Captions, vocabulary, features, and the Dataset that holds them together."""

from abivirnet.data.batches import BatchShape
from abivirnet.data.dataset import Dataset
from abivirnet.data.vocabulary import Vocabulary

__all__ = ["BatchShape", "Dataset", "Vocabulary"]
