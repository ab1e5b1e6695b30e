"""Fine-tuning on CIDEr-D: captions are drawn, and those that beat their clip's other draws become more likely."""

import itertools
import time
from collections.abc import Iterator

import keras
import numpy as np

from abivirnet._progress import log
from abivirnet.data import BatchShape, Dataset
from abivirnet.data.batches import Batch, chunks, make_batch, pad_frames
from abivirnet.metrics.cider import Frequencies, Sentence, Vectors, pairwise_cider
from abivirnet.models import Captioner
from abivirnet.search import END, sample
from abivirnet.training.objective import compile_for_batches
from abivirnet.training.validation import Validation


class Reward:
    """CIDEr-D against a clip's train captions. The end token is a word, so a cut-off ending earns nothing."""

    def __init__(self, captions: dict[str, list[np.ndarray]]) -> None:
        self._captions, self._frequencies = captions, Frequencies.of(captions.values())
        self._references: dict[str, Vectors] = {}
        self.seconds = 0.0

    def __call__(self, clip: str, drawn: list[Sentence]) -> np.ndarray:
        started = time.perf_counter()
        if clip not in self._references:
            self._references[clip] = self._frequencies.vectors(self._captions[clip])
        scores = pairwise_cider(self._frequencies.vectors(drawn), self._references[clip]).mean(axis=1)
        self.seconds += time.perf_counter() - started
        return scores


def advantages(rewards: np.ndarray) -> np.ndarray:
    """Each of `(clips, draws)` rewards, less the mean of its clip's other draws."""
    return rewards - (rewards.sum(axis=1, keepdims=True) - rewards) / (rewards.shape[1] - 1)


def _batches(
    captioner: Captioner, dataset: Dataset, reward: Reward, shape: BatchShape, seed: int, skip: int
) -> Iterator[tuple[Batch, float]]:
    """Batches of captions drawn from the model as it is at that moment, with their mean reward."""
    options, train = captioner.description.search, dataset.splits["train"]
    orders = (np.random.default_rng([seed, epoch]).permutation(train).tolist() for epoch in itertools.count())
    batches = enumerate(clips for order in orders for clips in chunks(order, shape.clips))
    for update, clips in itertools.islice(batches, skip, None):
        random = np.random.default_rng([seed, update, 1])
        features = [dataset.training_features(clip, random) for clip in clips]
        found = sample(
            captioner,
            *pad_frames(features, frames=dataset.num_frames * shape.fixed),
            count=shape.captions,
            temperature=options.temperature,
            top_k=options.top_k,
            top_p=options.top_p,
            seed=int(random.integers(2**31)),
            max_length=dataset.max_length,
        )
        drawn = [[np.array([*one.words, END]) for one in hypotheses] for hypotheses in found]
        rewards = np.array([reward(clip, list(captions)) for clip, captions in zip(clips, drawn, strict=True)])
        batch = make_batch(features, drawn, shape, dataset.num_frames)
        batch["weights"][: len(clips)] *= advantages(rewards)[:, :, None]
        yield batch, float(rewards.mean())


def fit_self_critical(
    validation: Validation, captioner: Captioner, dataset: Dataset, shape: BatchShape, seed: int, interval: int
) -> None:
    """Keras's `fit` reads ahead, so it would train on draws from older weights. The logged loss is minus the reward."""
    reward, rewards, seconds = Reward(dataset.encoded("train")), [], 0.0
    batches = _batches(captioner, dataset, reward, shape, seed, skip=validation.state.update)
    train_on = validation.model.train_on_batch
    if keras.backend.backend() == "tensorflow":  # where that would trace anew for the first few shapes
        train_on = compile_for_batches(validation.model.train_step, captioner)
    while not validation.is_done:
        started = time.perf_counter()
        batch, mean_reward = next(batches)
        train_on(batch)
        seconds += time.perf_counter() - started
        rewards.append(mean_reward)
        validation.on_train_batch_end(len(rewards), {"loss": -np.mean(rewards)})
        if len(rewards) == interval or validation.is_done:
            validation.on_epoch_end(0, {"loss": -np.mean(rewards)})
            rewards.clear()
    if seconds:
        log.info(f"The reward took {reward.seconds / seconds:.0%} of the updates' time.")
