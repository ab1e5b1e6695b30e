"""Fine-tuning on CIDEr-D: captions are drawn, and those that beat their clip's other draws become more likely."""

import itertools
from collections.abc import Iterator

import keras
import numpy as np

from abivirnet.data import BatchShape, Dataset
from abivirnet.data.batches import chunks, make_batch
from abivirnet.metrics.cider import Frequencies, Sentence, Vectors, pairwise_cider
from abivirnet.models import Captioner
from abivirnet.search import END, sample
from abivirnet.search.batched import pad_frames
from abivirnet.training.objective import compile_for_batches


class Reward:
    """CIDEr-D against a clip's train captions. The end token is a word, so a cut-off ending earns nothing."""

    def __init__(self, captions: dict[str, list[np.ndarray]]) -> None:
        self._captions = captions
        self._frequencies = Frequencies.of(captions.values())
        self._references: dict[str, Vectors] = {}

    def __call__(self, clip: str, drawn: list[Sentence]) -> np.ndarray:
        if clip not in self._references:
            self._references[clip] = self._frequencies.vectors(self._captions[clip])
        return pairwise_cider(self._frequencies.vectors(drawn), self._references[clip]).mean(axis=1)


def advantages(rewards: np.ndarray) -> np.ndarray:
    """Each of `(clips, draws)` rewards, less the mean of its clip's other draws."""
    return rewards - (rewards.sum(axis=1, keepdims=True) - rewards) / (rewards.shape[1] - 1)


def self_critical_updates(
    objective: keras.Model, captioner: Captioner, dataset: Dataset, shape: BatchShape, seed: int, skip: int
) -> Iterator[float]:
    """Makes an update each time it is asked, and yields minus its mean reward.

    Keras's `fit` reads ahead, so it would train on draws from older weights.
    """
    reward = Reward(dataset.encoded("train"))
    options = captioner.description.search
    train_on = objective.train_on_batch
    if keras.backend.backend() == "tensorflow":  # where that would trace anew for the first few shapes
        train_on = compile_for_batches(objective.train_step, captioner)
    train = dataset.splits["train"]
    orders = (np.random.default_rng([seed, epoch]).permutation(train).tolist() for epoch in itertools.count())
    batches = enumerate(clips for order in orders for clips in chunks(order, shape.clips))
    for update, clips in itertools.islice(batches, skip, None):
        random = np.random.default_rng([seed, update, 1])
        features = [dataset.training_features(clip, random) for clip in clips]
        found = sample(
            captioner,
            *pad_frames(features, frames=dataset.num_frames if shape.fixed else 0),
            count=shape.captions,
            temperature=options.temperature,
            top_k=options.top_k,
            top_p=options.top_p,
            seed=int(random.integers(2**31)),
            max_length=dataset.vocabulary.token_limit(dataset.max_length),
            noise_keys=range(len(clips)),  # like clips that drew alike would make the gradient noisier
        )
        drawn = [[np.array([*one.words, END]) for one in hypotheses] for hypotheses in found]
        rewards = np.array([reward(clip, list(captions)) for clip, captions in zip(clips, drawn, strict=True)])
        batch = make_batch(features, drawn, shape, dataset.num_frames)
        batch["weights"][: len(clips)] *= advantages(rewards)[:, :, None]
        train_on(batch)
        yield -float(rewards.mean())
