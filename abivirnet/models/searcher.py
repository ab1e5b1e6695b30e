"""What a captioner does with its decoder, on whichever runtime that is. Nothing here needs Keras."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from abivirnet.backbones.table import BACKBONES
from abivirnet.base.files import check_archive, reading
from abivirnet.base.messages import AbivirnetError
from abivirnet.data.features.streams import stack_streams
from abivirnet.metrics.cider import Frequencies
from abivirnet.models.confidence import signals
from abivirnet.models.description import Description, read_description
from abivirnet.search import Ensemble, Hypothesis, SearchOptions
from abivirnet.search.batched import pad_frames, search_clips
from abivirnet.search.steering import steered

NETWORK_FILE = "model.keras"
NGRAMS_FILE = "ngrams.npz"


def read_ngrams(folder: Path) -> tuple[Frequencies, np.ndarray | None]:
    """A model's n-gram counts, and its `train_clips`."""
    with reading(path := folder / NGRAMS_FILE), np.load(path, allow_pickle=False) as stored:
        return Frequencies(stored["keys"], stored["counts"], int(stored["clips"])), stored.get("train_clips")


def check_model(folder: Path, fix: str) -> None:
    """Refuses a folder of which any file is damaged, without loading the network."""
    read_description(folder)
    for name in (NETWORK_FILE, NGRAMS_FILE):
        check_archive(folder / name, fix)


class Searcher(ABC):
    """It is a `search.Decoder`."""

    suits_single_clips = False  # whether one alone is searched as fast, and rounds the same, as in a batch
    _stepper: Any  # the `Decoder` that does the work

    def __init__(self, description: Description, frequencies: Frequencies) -> None:
        self.description = description
        self.frequencies = frequencies
        self.vocabulary = description.vocabulary
        self.is_ensemble = False
        self.weights_copies: dict[str, Path] = {}  # backbone name to where the model's copy of its weights is from
        self.train_clips: np.ndarray | None = None  # `clip_hashes` of what it was trained on, where that is known

    @property
    @abstractmethod
    def average_frame(self) -> np.ndarray:
        """That of the train split, which tells the decoder nothing. Zeros where features are not normalised."""

    @property
    def bytes_per_row(self) -> int:
        """Roughly what a step of search takes for one caption: its scores of the words, and its attention."""
        sizes = self.description.architecture
        return (
            32 * (sizes.vocabulary_size + 2 * sizes.decoder_size)
            + 12 * self.description.num_frames * sizes.attention_size
        )

    def start(self, frames: np.ndarray, mask: np.ndarray) -> Any:
        return self._stepper.start(frames, mask)

    def step(self, state: Any, words: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray, Any]:
        return self._stepper.step(state, words, parents)

    def ensemble_with(self, others: Sequence[Self]) -> Self:
        """A captioner that searches with the mean word probabilities of this one and the others."""

        def inputs(captioner: Searcher) -> object:
            streams = [(stream.name, stream.width) for stream in captioner.description.streams]
            return captioner.vocabulary.words, streams, captioner.description.num_frames

        for other in others:
            if inputs(other) != inputs(self):
                raise AbivirnetError("An ensemble's models need the same vocabulary, FEATURE_NAMES and NUM_FRAMES.")
            for ours, theirs in zip(self.description.streams, other.description.streams, strict=True):
                ours.check_weights(theirs.fingerprint)
        ensemble = copy.copy(self)
        ensemble._stepper = Ensemble([self, *others])
        ensemble.is_ensemble = True
        if any(other.description.frame_sampling == "even" for other in others):
            ensemble.description = self.description.model_copy(update={"frame_sampling": "even"})
        for other in others:
            ensemble.add_train_clips(other)
        return ensemble

    def add_train_clips(self, other: "Searcher") -> None:
        """Counts what another model was trained on, since this one holds what it learned."""
        known = [one.train_clips for one in (self, other) if one.train_clips is not None]
        self.train_clips = np.unique(np.concatenate(known)) if known else None

    def search(
        self, clips: Sequence[np.ndarray], options: SearchOptions | None = None, return_attention: bool = False
    ) -> list[list[Hypothesis]]:
        """The captions of each `(frames, features)` array, as ids. `options` default to those saved with the model."""
        num_frames = self.description.num_frames
        thinned = (stack_streams([clip], num_frames) for clip in clips)
        return list(search_clips(self, thinned, num_frames, options or self.description.search, return_attention))

    def caption(self, clips: Sequence[np.ndarray], options: SearchOptions | None = None) -> list[str]:
        """The best caption of each `(frames, features)` array."""
        return [self.vocabulary.decode(found[0].words) for found in self.search(clips, options)]

    def confidences(self, clip: np.ndarray, found: Sequence[Hypothesis], style: str | None = None) -> list[float]:
        """The chance that each of a clip's captions is right. With no calibration, its tokens' mean probability."""
        if self.description.calibration is None:
            return [math.exp(one.log_probability / (len(one.words) + 1)) for one in found]
        return self.description.calibration(self.confidence_signals(clip, found, style)).tolist()

    def confidence_signals(self, clip: np.ndarray, found: Sequence[Hypothesis], style: str | None = None) -> np.ndarray:
        num_frames = self.description.num_frames
        frames, mask = pad_frames([stack_streams([clip], num_frames)], frames=num_frames)
        decoder = steered(self, SearchOptions(style=style))
        return signals(decoder, frames, mask, self.average_frame, [one.words for one in found])

    def _find_copies(self, weights: Mapping[str, Path]) -> list[tuple[str, Path]]:
        """Notes and returns the files of weights that could not be downloaded again, such as a motion network's."""
        names = weights.keys() & BACKBONES.keys()
        files = [(name, file) for name in names for file in BACKBONES[name].unpublished_files(weights[name])]
        self.weights_copies |= {name: file.parent.absolute() for name, file in files}
        return files
