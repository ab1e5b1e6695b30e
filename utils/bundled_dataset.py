"""The sources as one dataset, each with its share of training."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
from bundled_sources import Source, Sources
from bundled_stages import Stage

from abivirnet.base.tokens import tokenize
from abivirnet.data import Vocabulary
from abivirnet.data.features.streams import Stream
from abivirnet.data.features.text_only import ImaginedFeatures
from abivirnet.data.mixture import SOURCE_MARK, MixedDataset, Part
from abivirnet.search.steering import style_token

MAIN = "clips"
_VALIDATION = "validation"
_LEAST_COUNT = 3
_LEAST_MSRVTT_COUNT = 20


class _Features(Mapping[str, np.ndarray]):
    """By `source|clip`."""

    def __init__(self, sources: Mapping[str, Source], most_frames: int) -> None:
        self._most_frames = most_frames
        self._places = {
            name + SOURCE_MARK + clip: (source.features, clip)
            for name, source in sources.items()
            for clip in source.captions
        }

    def draw(self, clip: str, random: np.random.Generator) -> np.ndarray:
        features, name = self._places[clip]
        frames = features.draw(name, random) if isinstance(features, ImaginedFeatures) else features[name]
        if len(frames) == 1:  # or the number of frames would tell a photograph from a video of the same thing
            return frames.repeat(random.integers(1, self._most_frames + 1), axis=0)
        return frames[np.sort(random.permutation(len(frames))[: self._most_frames])]

    def __getitem__(self, clip: str) -> np.ndarray:
        features, name = self._places[clip]
        return features[name]

    def __contains__(self, clip: object) -> bool:
        return clip in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


class BundledDataset(MixedDataset):
    """A stage's sources. The words of an `earlier` stage keep their ids."""

    def __init__(
        self, sources: Sources, stage: Stage, num_frames: int, max_length: int, earlier: Vocabulary | None = None
    ) -> None:
        train = {name: sources.train[name] for name in stage.shares}
        everything = train | {_VALIDATION: sources.validation}
        ids = {name: [name + SOURCE_MARK + clip for clip in source.captions] for name, source in everything.items()}
        captions = {
            name + SOURCE_MARK + clip: texts
            for name, source in everything.items()
            for clip, texts in source.captions.items()
        }
        splits = {"train": [clip for name in train for clip in ids[name]], "val": ids[_VALIDATION]}
        parts = [
            Part(ids[name], stage.shares[name] / stage.shares[MAIN], source.style)
            for name, source in train.items()
            if name != MAIN
        ]
        self._drawn = _Features(everything, stage.most_frames)
        vocabulary = earlier.extended(_vocabulary(train)) if earlier else _vocabulary(train)
        streams = [Stream("siglip", 768)]
        super().__init__(self._drawn, captions, splits, vocabulary, num_frames, max_length, streams, parts=parts)

    def training_features(self, clip: str, random: np.random.Generator | None) -> np.ndarray:
        return self.features(clip) if random is None else self._drawn.draw(clip, random)


def _vocabulary(sources: Mapping[str, Source]) -> Vocabulary:
    counts: Counter[str] = Counter()
    outside_msrvtt: Counter[str] = Counter()
    for source in sources.values():
        words = [word for texts in source.captions.values() for text in texts for word in tokenize(text)]
        counts.update(words)
        if source.style != "msrvtt":
            outside_msrvtt.update(words)
    kept = [word for word in counts if outside_msrvtt[word] >= _LEAST_COUNT or counts[word] >= _LEAST_MSRVTT_COUNT]
    styles = sorted({style_token(source.style) for source in sources.values() if source.style})
    return Vocabulary([*styles, *sorted(kept, key=lambda word: (-counts[word], word))])
