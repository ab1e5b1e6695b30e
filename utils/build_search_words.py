"""Makes the words that `describe`'s pages are searched by: their vectors, and which are related.

It takes the data folder of `build_bundled.py`, and WordNet 3.0's database (Debian's `wordnet-base`).
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from bundled_sources import MSRVTT_CAPTIONS, MSRVTT_FEATURES, Captions, picture_captions
from nltk.stem import PorterStemmer
from related_words import related_words
from wordnet import WordNet

from abivirnet._files import write_text
from abivirnet.backbones.siglip.text import TextTower
from abivirnet.data.captions import read_captions
from abivirnet.data.features.text_embeddings import embed_texts
from abivirnet.inference.keywords import WORDS_FILE, WordTable, clip_embedding
from abivirnet.metrics.content_words import content_words
from abivirnet.report.pages import VENDOR_FOLDER

_LEAST_CLIPS = 2  # or pictures, that a word describes
# These were chosen by searching MSR-VTT's train and validation clips, and Flickr's pictures, for what they show.
_WIDTH = 384
_FREQUENCY_WEIGHT = 0.3
_EXAMPLES_FOR_HALF_TRUST = 3


def words_of(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{3,}", text.lower()))


class Words:
    """The real words that name something, each in its commonest form."""

    def __init__(self, sources: Sequence[Captions], wordnet: WordNet) -> None:
        uses = Counter(word for source in sources for texts in source.values() for word in words_of(" ".join(texts)))
        stem = PorterStemmer().stem
        forms: dict[tuple[str, str], str] = {}
        self.form_of: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        for word in sorted(uses, key=lambda word: (-uses[word], word)):
            lemmas = wordnet.lemmas(word).values()
            if lemmas and content_words(word) and uses[word] >= _LEAST_CLIPS:
                self.form_of[word] = forms.setdefault((stem(word), min(lemmas, key=len)), word)
                self.counts[self.form_of[word]] += uses[word]

    def shares(self, described: Sequence[list[str]]) -> np.ndarray:
        """`(clips, words)`: the share of a clip's captions that have the word."""
        places = {word: place for place, word in enumerate(self.counts)}
        shares = np.zeros((len(described), len(places)), "float32")
        for row, texts in zip(shares, described, strict=True):
            for text in texts:
                row[[places[self.form_of[word]] for word in words_of(text) & self.form_of.keys()]] += 1 / len(texts)
        return shares


def word_directions(embeddings: np.ndarray, clips: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each word's text embedding, plus a ridge regression from the centred clips to the word's use in their captions."""

    def standard(directions: np.ndarray) -> np.ndarray:
        return directions / np.maximum((clips @ directions).std(axis=0), 1e-9)

    covariance = clips.T @ clips
    ridge = np.trace(covariance) / len(covariance) * np.eye(len(covariance), dtype="float32")
    learned = np.linalg.solve(covariance + ridge, clips.T @ labels)
    trust = labels.sum(axis=0) / (labels.sum(axis=0) + _EXAMPLES_FOR_HALF_TRUST)
    return standard((embeddings - embeddings.mean(axis=0)).T) + trust * standard(learned)


def word_table(words: Words, directions: np.ndarray, clips: np.ndarray) -> WordTable:
    """Some words match everything, so each score is in standard deviations from its mean over the clips."""
    basis = np.linalg.eigh(directions @ directions.T)[1][:, ::-1][:, :_WIDTH].astype("float16")
    vectors = basis.T @ directions
    vectors = np.round(127 * vectors / np.abs(vectors).max(axis=0)).astype("int8")
    scores = clips @ basis @ vectors
    scales = 1 / scores.std(axis=0)
    offsets = _FREQUENCY_WEIGHT * np.log(list(words.counts.values())) - scores.mean(axis=0) * scales
    return WordTable(np.array(list(words.counts)), basis, vectors, scales, offsets)


def build(data: Path, wordnet: WordNet, cache: Path) -> None:
    videos = read_captions([data / MSRVTT_CAPTIONS])
    sources = {
        MSRVTT_FEATURES: {clip: texts for clip, texts in videos.captions.items() if videos.splits[clip] == "train"},
        **{f"pictures/{name}_siglip.npz": picture_captions(data, name) for name in ("coco", "flickr")},
    }
    words = Words(list(sources.values()), wordnet)
    clips = []
    described = []
    for file, captions in sources.items():
        with np.load(data / file) as features:
            clips.append(np.stack([clip_embedding(features[clip]) for clip in features if clip in captions]))
            described += [captions[clip] for clip in features if clip in captions]
    centred = np.concatenate([source - source.mean(axis=0) for source in clips])  # not to learn which source it is
    # Bare words rank MSR-VTT's validation clips better than "a photo of" or "a video of" them.
    embeddings = embed_texts(list(words.counts), TextTower(dtype="int8"), cache / "features", "Embedding words")
    directions = word_directions(embeddings, centred, np.sqrt(words.shares(described)))
    usual = np.concatenate([source[: len(clips[0])] for source in clips])  # no source outweighs the videos
    np.savez_compressed(WORDS_FILE, **word_table(words, directions, usual)._asdict())
    related = related_words(list(words.counts), embeddings, wordnet)
    write_text(VENDOR_FOLDER / "related-words.json", json.dumps(related, indent=0, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    parser.add_argument("--cache", type=Path, default=Path("cache"))
    parsed = parser.parse_args()
    build(parsed.data, WordNet(parsed.wordnet), parsed.cache)
