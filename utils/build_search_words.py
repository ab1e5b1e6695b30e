"""Makes the words that `describe`'s pages are searched by: their vectors, and which are related.

It takes the data folder of `build_bundled.py`, and WordNet 3.0's database (Debian's `wordnet-base`).
"""

import argparse
import json
from pathlib import Path

import numpy as np
from crowd_captions import MSRVTT_CAPTIONS, MSRVTT_FEATURES, picture_captions
from related_words import related_words
from search_terms import Terms
from wordnet import WordNet

from abivirnet.backbones.siglip.text import TextTower
from abivirnet.base.files import write_text
from abivirnet.data.captions import read_captions
from abivirnet.data.features.text_embeddings import embed_texts
from abivirnet.report.embeddings import clip_embedding
from abivirnet.report.keywords import WORDS_FILE, WordTable
from abivirnet.report.pages import VENDOR_FOLDER

# These were chosen by searching MSR-VTT's train and validation clips, and Flickr's pictures, for what they show.
_WIDTH = 384
_FREQUENCY_WEIGHT = 0.3
_EXAMPLES_FOR_HALF_TRUST = 3


def word_directions(embeddings: np.ndarray, clips: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each word's text embedding, plus a ridge regression from the centred clips to its use in their captions."""

    def standard(directions: np.ndarray) -> np.ndarray:
        return directions / np.maximum((clips @ directions).std(axis=0), 1e-9)

    covariance = clips.T @ clips
    ridge = np.trace(covariance) / len(covariance) * np.eye(len(covariance), dtype="float32")
    learned = np.linalg.solve(covariance + ridge, clips.T @ labels)
    trust = labels.sum(axis=0) / (labels.sum(axis=0) + _EXAMPLES_FOR_HALF_TRUST)
    return standard((embeddings - embeddings.mean(axis=0)).T) + trust * standard(learned)


def word_table(terms: Terms, directions: np.ndarray, clips: np.ndarray) -> WordTable:
    """Some words match everything, so each score is in standard deviations from its mean over the clips."""
    basis = np.linalg.eigh(directions @ directions.T)[1][:, ::-1][:, :_WIDTH].astype("float16")
    vectors = basis.T @ directions
    vectors = np.round(127 * vectors / np.abs(vectors).max(axis=0)).astype("int8")
    scores = clips @ basis @ vectors
    scales = 1 / scores.std(axis=0)
    offsets = _FREQUENCY_WEIGHT * np.log(list(terms.counts.values())) - scores.mean(axis=0) * scales
    return WordTable(np.array(list(terms.counts)), basis, vectors, scales, offsets)


def build(data: Path, wordnet: WordNet, cache: Path) -> None:
    videos = read_captions([data / MSRVTT_CAPTIONS])
    sources = {
        MSRVTT_FEATURES: {clip: texts for clip, texts in videos.captions.items() if videos.splits[clip] == "train"},
        **{f"pictures/{name}_siglip.npz": picture_captions(data, name) for name in ("coco", "flickr")},
    }
    terms = Terms(list(sources.values()), wordnet)
    clips = []
    described = []
    for file, captions in sources.items():
        with np.load(data / file) as features:
            clips.append(np.stack([clip_embedding(features[clip]) for clip in features if clip in captions]))
            described += [captions[clip] for clip in features if clip in captions]
    centred = np.concatenate([source - source.mean(axis=0) for source in clips])  # not to learn which source it is
    # Bare words rank MSR-VTT's validation clips better than "a photo of" or "a video of" them.
    embeddings = embed_texts(list(terms.counts), TextTower(dtype="int8"), cache / "features", "Embedding words")
    directions = word_directions(embeddings, centred, np.sqrt(terms.shares(described)))
    usual = np.concatenate([source[: len(clips[0])] for source in clips])  # no source outweighs the videos
    np.savez_compressed(WORDS_FILE, **word_table(terms, directions, usual)._asdict())
    related = related_words(terms.in_wordnet, embeddings[: len(terms.in_wordnet)], wordnet)
    write_text(VENDOR_FOLDER / "related-words.json", json.dumps(related, indent=0, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    parser.add_argument("--cache", type=Path, default=Path("cache"))
    parsed = parser.parse_args()
    build(parsed.data, WordNet(parsed.wordnet), parsed.cache)
