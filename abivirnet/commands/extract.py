"""`abivirnet extract`: fills the feature store."""

from abivirnet.data import Dataset
from abivirnet.runs.dataset import read_corpus
from abivirnet.runs.features import clip_features, find_sources
from abivirnet.settings import Settings


def extract(settings: Settings) -> int:
    """Caches the features of the clips, and returns their number. Without CAPTIONS, that is every video."""
    if settings.CAPTIONS or settings.is_demo:
        return len(load_dataset(settings).captions)
    sources = find_sources(settings)
    return len(clip_features(settings, sources, sources.clips())[0])


def load_dataset(settings: Settings) -> Dataset:
    """The settings' clips as a `Dataset`. It extracts what is not cached."""
    return read_corpus(settings, ["train"], optional=["val", "test"])
