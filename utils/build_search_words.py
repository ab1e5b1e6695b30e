"""Makes the words that `describe`'s pages are searched by: their vectors, and which are related.

It takes the data folder of `build_bundled.py`, and WordNet 3.0's database (Debian's `wordnet-base`).
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path

import numpy as np
from bundled_sources import MSRVTT_CAPTIONS, MSRVTT_FEATURES, picture_captions
from nltk.stem import PorterStemmer
from wordnet import Sense, WordNet

from abivirnet._files import write_text
from abivirnet.backbones.siglip.text import TextTower
from abivirnet.data.captions import read_captions
from abivirnet.data.features.text_embeddings import embed_texts
from abivirnet.inference.keywords import WORDS_FILE, WordTable, clip_embedding
from abivirnet.metrics.content_words import content_words
from abivirnet.report.pages import VENDOR_FOLDER

_PICTURES = "coco", "flickr"
_USUAL_PICTURES = 1300  # of each set
_LEAST_CLIPS = 2  # or pictures, that a word describes
# These two were chosen on MSR-VTT's validation clips.
_WIDTH = 384
_FREQUENCY_WEIGHT = 0.25
_LEAST_LIKENESS = 0.35
_LEAST_LIKENESS_BY_DEFINITION = 0.55
_MOST_RELATED = 10


def choose_words(described: list[list[str]], wordnet: WordNet) -> dict[str, int]:
    """The commonest form of each real word that names something, with how many clips or pictures it describes."""
    counts = Counter(word for texts in described for word in set(re.findall(r"[a-z]{3,}", " ".join(texts).lower())))
    stem = PorterStemmer().stem
    forms: dict[tuple[str, str], str] = {}
    chosen: Counter[str] = Counter()
    for word in sorted(counts, key=lambda word: (-counts[word], word)):
        lemmas = wordnet.lemmas(word).values()
        if lemmas and content_words(word) and counts[word] >= _LEAST_CLIPS:
            chosen[forms.setdefault((stem(word), min(lemmas, key=len)), word)] += counts[word]
    return chosen


def word_table(words: dict[str, int], embeddings: np.ndarray, usual: np.ndarray) -> WordTable:
    """Some words match everything, so each score is in standard deviations from its mean over the `usual` clips."""
    centred = embeddings - embeddings.mean(axis=0)
    basis = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :_WIDTH].astype("float16")
    vectors = (centred @ basis).T
    vectors = np.round(127 * vectors / np.abs(vectors).max(axis=0)).astype("int8")
    scores = usual @ basis @ vectors
    scales = 1 / scores.std(axis=0)
    offsets = _FREQUENCY_WEIGHT * np.log(list(words.values())) - scores.mean(axis=0) * scales
    return WordTable(np.array(list(words)), basis, vectors, scales, offsets)


def related_words(words: list[str], embeddings: np.ndarray, wordnet: WordNet) -> dict[str, str]:
    """Each word's synonyms, its kinds, what it is a kind of and what defines it, where SigLIP finds the two alike.

    SigLIP alone would relate "man" to "woman", and WordNet alone "dog" to "frump".
    """
    directions = embeddings - embeddings.mean(axis=0)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    senses = [wordnet.senses(word) for word in words]
    names: defaultdict[Sense, set[int]] = defaultdict(set)
    kinds: defaultdict[Sense, set[int]] = defaultdict(set)
    for place, meant in enumerate(senses):
        for sense in meant:
            names[sense].add(place)
        for sense in (broader := wordnet.broader(meant)) | wordnet.broader(broader):
            kinds[sense].add(place)
    places = {word: place for place, word in enumerate(words)}
    defines: defaultdict[int, set[int]] = defaultdict(set)  # both ways: a kitten is a "young domestic cat"
    for place, word in enumerate(words):
        for other in (places[one] for one in wordnet.defining_words(word) if one in places):
            if directions[place] @ directions[other] >= _LEAST_LIKENESS_BY_DEFINITION:
                defines[place].add(other)
                defines[other].add(place)
    related = {}
    for place, meant in enumerate(senses):
        others = {other for sense in meant | wordnet.broader(meant) for other in names[sense]}
        others |= {other for sense in meant for other in kinds[sense]} | defines[place]
        likeness = {other: directions[place] @ directions[other] for other in others - {place}}
        alike = sorted(other for other in likeness if likeness[other] >= _LEAST_LIKENESS)  # the commonest first
        if alike:
            related[words[place]] = " ".join(words[other] for other in alike[:_MOST_RELATED])
    return related


def _usual_clips(data: Path, train_clips: set[str]) -> np.ndarray:
    with np.load(data / MSRVTT_FEATURES) as videos:
        clips = [videos[clip] for clip in videos if clip in train_clips]
    for name in _PICTURES:
        with np.load(data / f"pictures/{name}_siglip.npz") as pictures:
            clips += islice(pictures.values(), _USUAL_PICTURES)
    return np.stack(list(map(clip_embedding, clips)))


def build(data: Path, wordnet: WordNet, cache: Path) -> None:
    videos = read_captions([data / MSRVTT_CAPTIONS])
    train = {clip: texts for clip, texts in videos.captions.items() if videos.splits[clip] == "train"}
    pictures = [texts for name in _PICTURES for texts in picture_captions(data, name).values()]
    words = choose_words([*train.values(), *pictures], wordnet)
    # Bare words rank MSR-VTT's validation clips better than "a photo of" or "a video of" them.
    embeddings = embed_texts(list(words), TextTower(dtype="int8"), cache / "features", "Embedding words")
    np.savez_compressed(WORDS_FILE, **word_table(words, embeddings, _usual_clips(data, set(train)))._asdict())
    related = related_words(list(words), embeddings, wordnet)
    write_text(VENDOR_FOLDER / "related-words.json", json.dumps(related, indent=0, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    parser.add_argument("--cache", type=Path, default=Path("cache"))
    parsed = parser.parse_args()
    build(parsed.data, WordNet(parsed.wordnet), parsed.cache)
