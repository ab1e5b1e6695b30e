"""Features imagined from captions, so that clips with no video can train too."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

from abivirnet.base.messages import AbivirnetError
from abivirnet.base.tokens import tokenize

_CAPTIONS_PER_TEXT = 5  # about what fills the text tower's 64 tokens
_TEXTS_PER_CLIP = 4
_MOST_WORDS = 10_000
_RIDGE = 3000.0
_NEIGHBOURS = 30
_RESIDUAL_SCALE = 0.7
_REAL_SHARE = 0.7


def pack_captions(captions: Sequence[str]) -> list[str]:
    """Joins a clip's captions into a few long texts. The tower takes as long over one caption as over five."""
    count = min(_TEXTS_PER_CLIP, -(-len(captions) // _CAPTIONS_PER_TEXT))
    return [" ".join(captions[start::count]) for start in range(count)]


def bags_of_words(
    clips: Sequence[Sequence[str]], embed: Callable[[list[str]], np.ndarray], most_words: int = _MOST_WORDS
) -> np.ndarray:
    """For each clip's captions, the sum of their words' centred embeddings, by tf-idf. Only the words are embedded."""
    # Not sets: their order, and so the sums' rounding, differs between processes, and a run would not know its data.
    bags = [Counter(filter(str.isalpha, chain(*map(dict.fromkeys, map(tokenize, texts))))) for texts in clips]
    clips_with = Counter(word for bag in bags for word in bag)
    words = sorted(clips_with, key=lambda word: (-clips_with[word], word))[:most_words]
    embeddings = embed(words)
    rarity = np.log((len(bags) + 1) / np.array([clips_with[word] for word in words], "float32"))
    vectors = _unit(embeddings - embeddings.mean(axis=0)) * rarity[:, None]
    rows = {word: row for row, word in enumerate(words)}
    sums = np.zeros((len(bags), vectors.shape[1]), "float32")
    for total, bag in zip(sums, bags, strict=True):
        total += vectors[[rows[word] for word in bag.elements() if word in rows]].sum(axis=0)
    return sums


def _unit(vectors: np.ndarray) -> np.ndarray:
    vectors = np.asarray(vectors, "float32")
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


class ImaginedFeatures(Mapping[str, np.ndarray]):
    """The real features of every clip that has them, and imagined ones for the other clips in `texts`.

    A ridge regression from text to mean image embedding, fitted on the clips that have both, gives a clip's centre.
    Around it go the frames of a real clip with like captions, offset by what the regression missed of that clip.
    So imagined features say about as much of their captions as real ones do, and no more.

    Args:
        real: Clip id to `(frames, width)` SigLIP features.
        texts: Each train clip's id to the `(texts, width)` embeddings of its packed captions.
        noise: How much of that offset is added.
    """

    def __init__(
        self, real: Mapping[str, np.ndarray], texts: Mapping[str, np.ndarray], noise: float = _RESIDUAL_SCALE
    ) -> None:
        self._real = real
        self._noise = noise
        self._rows = {clip: row for row, clip in enumerate(texts)}
        self._paired = [clip for clip in texts if clip in real]
        if len(self._paired) <= _NEIGHBOURS:
            raise AbivirnetError(f"TEXT_ONLY_CLIPS needs over {_NEIGHBOURS} train clips with video. Turn it off.")
        paired_rows = [self._rows[clip] for clip in self._paired]
        text = _unit(np.stack([embeddings.mean(axis=0) for embeddings in texts.values()]))
        text -= text.mean(axis=0)
        text /= max(text.std(), 1e-12)
        images = np.stack([_unit(real[clip]).mean(axis=0) for clip in self._paired])
        predict, self._residuals = _fit_ridge(text[paired_rows], images)
        self._centres = predict(text)
        known = _unit(text[paired_rows]).T
        blocks = (text[start : start + 1024] @ known for start in range(0, len(text), 1024))
        self._neighbours = np.concatenate([np.argsort(-block)[:, 1 : _NEIGHBOURS + 1].copy() for block in blocks])

    def centre(self, clip: str) -> np.ndarray:
        """The mean frame that its captions predict."""
        return self._centres[self._rows[clip]]

    def draw(self, clip: str, random: np.random.Generator) -> np.ndarray:
        """A train clip's features for one batch: imagined afresh, or, most of the time, its real ones."""
        if clip in self._real and (clip not in self._rows or random.random() < _REAL_SHARE):
            return self._real[clip]
        neighbour = random.choice(self._neighbours[self._rows[clip]])
        frames = _unit(self._real[self._paired[neighbour]])
        centre = self.centre(clip) + self._noise * self._residuals[neighbour]
        return centre + frames - frames.mean(axis=0)

    def __getitem__(self, clip: str) -> np.ndarray:
        if clip in self._real:
            return self._real[clip]
        return self.draw(clip, np.random.default_rng(zlib.crc32(clip.encode())))

    def __contains__(self, clip: object) -> bool:
        return clip in self._real or clip in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self._real, *self._rows]))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _fit_ridge(text: np.ndarray, images: np.ndarray) -> tuple[Callable[[np.ndarray], np.ndarray], np.ndarray]:
    """Returns the map and its leave-one-out residuals. It shrinks towards SigLIP's own alignment, not towards zero."""
    mean = images.mean(axis=0)
    identity = np.eye(text.shape[1], dtype="float32")
    targets = images - mean
    alignment = (text * targets).sum() / max((text * text).sum(), 1e-12)
    inverse = np.linalg.inv(text.T @ text + _RIDGE * identity)
    kernel = inverse @ (text.T @ (targets - alignment * text)) + alignment * identity
    leverage = ((text @ inverse) * text).sum(axis=1, keepdims=True)
    return lambda rows: rows @ kernel + mean, (targets - text @ kernel) / (1 - leverage)
