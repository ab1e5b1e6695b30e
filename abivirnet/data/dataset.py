"""One object for a corpus: its splits, captions, vocabulary and features."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Unpack

import numpy as np

from abivirnet.base.files import as_list
from abivirnet.base.messages import progress
from abivirnet.base.options import given
from abivirnet.data.batches import Batch, BatchShape, Group, group_captions, make_batch
from abivirnet.data.features.streams import Stream, stack_streams
from abivirnet.data.features.text_only import ImaginedFeatures
from abivirnet.data.vocabulary import Vocabulary
from abivirnet.search import END, Decoder, Hypothesis, SearchOptions
from abivirnet.search.batched import search_clips
from abivirnet.search.options import SearchKeywords


class Dataset:
    """Clips with their features and captions, in named splits.

    Args:
        features: Maps clip ids to `(frames, width)` arrays. Longer clips are subsampled to `num_frames`.
        captions: Maps clip ids to their captions.
        splits: Maps `"train"`, `"val"` and `"test"` to their clip ids.
        vocabulary: Defaults to every word of the train split, in lower case.
        num_frames: The most frames that a clip gives.
        max_length: Captions are cut to this many words in batches, though never in scoring.
        streams: What the features are, for the model to record.

    Example:
        >>> dataset = Dataset({"a": np.ones((3, 8))}, {"a": ["a dog runs", "a dog"]}, {"train": ["a"]})
        >>> batch = next(dataset.batches("train", BatchShape(clips=1, captions=2)))
        >>> [dataset.decode(ids) for ids in batch["targets"][0]]
        ['a dog', 'a dog runs']
    """

    def __init__(
        self,
        features: Mapping[str, np.ndarray],
        captions: Mapping[str, Sequence[str]],
        splits: Mapping[str, Sequence[str]],
        vocabulary: Vocabulary | None = None,
        num_frames: int = 26,
        max_length: int = 30,
        streams: Sequence[Stream] = (),
    ) -> None:
        self.splits = {split: list(clips) for split, clips in splits.items()}
        clips = [clip for split in self.splits.values() for clip in split]
        if lacking := [clip for clip in clips if clip not in features or not captions.get(clip)]:
            raise ValueError(f"Every clip needs features and a caption. Received none for {lacking[0]!r}.")
        self.captions = {clip: as_list(captions[clip]) for clip in clips}
        self.vocabulary = vocabulary or Vocabulary.from_captions(self.sentences("train"))
        self.num_frames = num_frames
        self.max_length = max_length
        self.streams = tuple(streams) or (Stream("features", features[clips[0]].shape[1]),)
        self._features = features
        self._encoded: dict[str, dict[str, list[np.ndarray]]] = {}

    @property
    def main_clips(self) -> list[str]:
        """The train clips that set the length of an epoch."""
        return self.splits["train"]

    def own_id(self, clip: str) -> str:
        """The id that the clip has in its caption file."""
        return clip

    def features(self, clip: str) -> np.ndarray:
        """A clip's `(frames, width)` array, subsampled to `num_frames`."""
        return stack_streams([self._features[clip]], self.num_frames)

    def training_features(self, clip: str, random: np.random.Generator | None) -> np.ndarray:
        if random is not None and isinstance(self._features, ImaginedFeatures):
            return self._features.draw(clip, random)
        return self.features(clip)

    def references(self, split: str) -> dict[str, list[str]]:
        """Maps each clip id to its captions, as they were written."""
        return {clip: self.captions[clip] for clip in self.splits[split]}

    def sentences(self, split: str) -> list[str]:
        return [caption for clip in self.splits[split] for caption in self.captions[clip]]

    def decode(self, ids: Iterable[int]) -> str:
        """The text of word ids in the dataset's vocabulary, such as a batch's `targets`."""
        return self.vocabulary.decode(ids)

    def encoded(self, split: str) -> dict[str, list[np.ndarray]]:
        """Clip id to its captions as ids, each with the end token unless it was cut."""
        if split not in self._encoded:
            self._encoded[split] = {
                clip: list(map(self._encode, texts)) for clip, texts in self.references(split).items()
            }
        return self._encoded[split]

    def _encode(self, caption: str) -> np.ndarray:
        words = self.vocabulary.encode(caption)
        limit = self.vocabulary.token_limit(self.max_length)
        return np.array([*words, END] if len(words) <= limit else words[:limit], "int32")

    def batches_per_epoch(self, split: str, shape: BatchShape) -> int:
        """How many batches hold every caption of the split once."""
        groups = sum(-(-len(self.captions[clip]) // shape.captions) for clip in self.splits[split])
        return -(-groups // shape.clips)

    def batches(
        self, split: str, shape: BatchShape, seed: int | None = None, epochs: int = 1, skip: int = 0
    ) -> Iterator[Batch]:
        """Every caption of the split, `epochs` times, after the first `skip` batches. A `seed` shuffles each epoch."""

        def random(*key: int) -> np.random.Generator | None:
            return None if seed is None else np.random.default_rng([seed, *key])

        first_epoch, skip = divmod(skip, self.batches_per_epoch(split, shape) or 1)
        for epoch in range(first_epoch, epochs):
            batches = enumerate(self.deal(split, shape, random(epoch)), 1)
            for number, groups in islice(batches, skip if epoch == first_epoch else 0, None):
                yield self.batch_of(groups, shape, random(epoch, number))

    def deal(self, split: str, shape: BatchShape, random: np.random.Generator | None) -> list[list[Group]]:
        return group_captions(self.encoded(split), shape, random)

    def batch_of(self, groups: Sequence[Group], shape: BatchShape, random: np.random.Generator | None) -> Batch:
        clips, captions = zip(*groups, strict=True)
        return make_batch([self.training_features(clip, random) for clip in clips], captions, shape, self.num_frames)

    def tf_dataset(self, split: str, shape: BatchShape, seed: int | None = None, epochs: int = 1, skip: int = 0) -> Any:
        """The same batches as a `tf.data.Dataset`, which a captioner's network takes in `fit` and `evaluate`."""
        from abivirnet.data.tf_data import to_tf_dataset

        width = sum(stream.width for stream in self.streams)
        count = max(epochs * self.batches_per_epoch(split, shape) - skip, 0)
        return to_tf_dataset(lambda: self.batches(split, shape, seed, epochs, skip), width, count)

    def search(
        self, model: Decoder, split: str, options: SearchOptions, return_attention: bool = False
    ) -> dict[str, list[Hypothesis]]:
        """Maps each clip id to the hypotheses that search finds, as ids in the model's vocabulary."""
        clips = self.splits[split]
        found = search_clips(model, map(self.features, clips), self.num_frames, options, return_attention)
        return dict(zip(clips, progress(found, f"Captioning {split}", "clip", len(clips)), strict=True))

    def caption(self, model: Decoder, split: str, options: SearchOptions) -> dict[str, str]:
        """Clip id to its best caption, in the model's own words. A decoder with no `vocabulary` has the dataset's."""
        vocabulary = getattr(model, "vocabulary", None) or self.vocabulary
        return {clip: vocabulary.decode(found[0].words) for clip, found in self.search(model, split, options).items()}

    def beam_search(self, model: Decoder, split: str, **search: Unpack[SearchKeywords]) -> dict[str, str]:
        """Maps each clip id to its best caption by beam search."""
        return self.caption(model, split, SearchOptions(**given(search, max_length=self.max_length)))

    def sample(self, model: Decoder, split: str, **search: Unpack[SearchKeywords]) -> dict[str, str]:
        """Maps each clip id to a sampled caption."""
        return self.beam_search(model, split, **given(search, sampling="multinomial"))
