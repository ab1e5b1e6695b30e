"""The sources as one dataset, each with its share of training."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
from bundled_sources import Source, Sources

from abivirnet.base.tokens import tokenize
from abivirnet.data import Vocabulary
from abivirnet.data.features.streams import Stream
from abivirnet.data.features.text_only import ImaginedFeatures
from abivirnet.data.mixture import SOURCE_MARK, MixedDataset, Part
from abivirnet.search.steering import style_token

MAIN = "clips"
# Of the captions that training sees, in hundredths.
SHARES = {
    MAIN: 9,
    "photos": 6,
    "scenes": 22,
    "screens": 0.4,
    "crowd": 6,
    "crowd text": 5,
    "clips detailed": 4,
    "photos detailed": 3,
    "scenes detailed": 7,
    "screens detailed": 0.2,
    "crowd detailed": 2.4,
    "msrvtt": 35,
}

_VALIDATION = "validation"
_LEAST_COUNT = 3
_LEAST_MSRVTT_COUNT = 20
_MOST_FRAMES = 4  # a training clip shows a random few, which is cheaper and varies it


class _Features(Mapping[str, np.ndarray]):
    """By `source|clip`."""

    def __init__(self, sources: Mapping[str, Source]) -> None:
        self._places = {
            name + SOURCE_MARK + clip: (source.features, clip)
            for name, source in sources.items()
            for clip in source.captions
        }

    def draw(self, clip: str, random: np.random.Generator) -> np.ndarray:
        features, name = self._places[clip]
        frames = features.draw(name, random) if isinstance(features, ImaginedFeatures) else features[name]
        if len(frames) == 1:  # or the number of frames would tell a photograph from a video of the same thing
            return frames.repeat(random.integers(1, _MOST_FRAMES + 1), axis=0)
        return frames[np.sort(random.permutation(len(frames))[:_MOST_FRAMES])]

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
    def __init__(self, sources: Sources, stream: Stream, num_frames: int, max_length: int) -> None:
        everything = sources.train | {_VALIDATION: sources.validation}
        ids = {name: [name + SOURCE_MARK + clip for clip in source.captions] for name, source in everything.items()}
        captions = {
            name + SOURCE_MARK + clip: texts
            for name, source in everything.items()
            for clip, texts in source.captions.items()
        }
        splits = {"train": [clip for name in sources.train for clip in ids[name]], "val": ids[_VALIDATION]}
        parts = [
            Part(ids[name], SHARES[name] / SHARES[MAIN], source.style)
            for name, source in sources.train.items()
            if name != MAIN
        ]
        self._drawn = _Features(everything)
        vocabulary = _vocabulary(sources.train)
        super().__init__(self._drawn, captions, splits, vocabulary, num_frames, max_length, [stream], parts=parts)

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
