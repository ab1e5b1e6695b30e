"""Where in SigLIP's space each word of the bundled model points."""

import numpy as np
from bundled_sources import Sources
from bundled_stages import Stage
from word_company import unit

from abivirnet.data import Vocabulary
from abivirnet.data.features.text_only import ImaginedFeatures
from abivirnet.data.vocabulary import SPECIAL_TOKENS
from abivirnet.metrics.content_words import FUNCTION_WORDS
from abivirnet.report.embeddings import clip_embedding

_RIDGE = 1.0  # in mean variances
_EXAMPLES_FOR_HALF_TRUST = 5


def word_directions(sources: Sources, stage: Stage, vocabulary: Vocabulary, embeddings: np.ndarray) -> np.ndarray:
    """Each word's text embedding, turned towards the clips whose captions use it. Alone, "iron" is mostly a metal."""
    clips, used = _examples(sources, stage, vocabulary)
    clips -= clips.mean(axis=0)
    sums = np.zeros((len(vocabulary), clips.shape[1]), "float32")
    counts = np.zeros(len(vocabulary))
    for clip, words in zip(clips, used, strict=True):
        sums[words] += clip
        counts[words] += 1
    covariance = clips.T @ clips
    ridge = _RIDGE * np.trace(covariance) / len(covariance) * np.eye(len(covariance), dtype="float32")
    learned = np.linalg.solve(covariance + ridge, sums.T).T[len(SPECIAL_TOKENS) :]
    trust = (counts / (counts + _EXAMPLES_FOR_HALF_TRUST))[len(SPECIAL_TOKENS) :, None]
    centre = embeddings.mean(axis=0)
    length = np.linalg.norm(embeddings - centre, axis=1).mean()
    directions = centre + length * unit(unit(embeddings - centre) + trust * unit(learned))
    never_seen = [word in FUNCTION_WORDS or not word.isalpha() for word in vocabulary.words]
    directions[never_seen] = 0
    return directions.astype("float32")


def _examples(sources: Sources, stage: Stage, vocabulary: Vocabulary) -> tuple[np.ndarray, list[list[int]]]:
    """Each clip's mean frame, without the noise that training adds, and the words of its short captions."""
    clips = []
    used = []
    for name in stage.shares:
        source = sources.train[name]
        if source.style or name == "crowd text":
            continue
        for clip, texts in source.captions.items():
            features = source.features
            if name in ("scenes", "retold clips") and isinstance(features, ImaginedFeatures):
                frames = features.centre(clip)[None]
            else:
                frames = features[clip]
            clips.append(clip_embedding(frames))
            used.append(sorted({word for text in texts for word in vocabulary.encode(text)}))
    return np.array(clips), used
