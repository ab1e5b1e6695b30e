"""A network together with what is needed to use it."""

import copy
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

import keras
import numpy as np

from abivirnet._backend import needs_fixed_shapes
from abivirnet._files import PathLike, atomic_write, reading
from abivirnet._keywords import NetworkKeywords
from abivirnet._messages import AbivirnetError
from abivirnet._options import given, keywords_from
from abivirnet.backbones.table import BACKBONES
from abivirnet.data import Dataset, Vocabulary
from abivirnet.data.features.streams import stack_streams
from abivirnet.metrics.cider import Frequencies
from abivirnet.models.architecture import Architecture, NetworkOptions
from abivirnet.models.confidence import signals
from abivirnet.models.description import Description, read_description, write_description
from abivirnet.models.network import build_network, outline
from abivirnet.models.rehearsal import REHEARSAL_FILE, RehearsalSet
from abivirnet.models.seen_clips import clip_hashes
from abivirnet.models.stepper import Stepper
from abivirnet.search import Decoder, Ensemble, Hypothesis, SearchOptions
from abivirnet.search.batched import pad_frames, search_clips
from abivirnet.search.steering import steered

_NETWORK_FILE = "model.keras"
_NGRAMS_FILE = "ngrams.npz"


class Captioner:
    """Captions clips from their features. Make one with `create` or `load`. It is a `search.Decoder`.

    Attributes:
        vocabulary: Its words.
    """

    def __init__(
        self, description: Description, frequencies: Frequencies, dtype: str = "float32", jit: bool = False
    ) -> None:
        self.description = description
        self.frequencies = frequencies
        self.dtype = dtype
        self.jit = jit
        self.is_ensemble = False
        self.weights_copies: dict[str, Path] = {}  # backbone name to where the model's copy of its weights is from
        self._copied_files: dict[Path, bytes] = {}
        self.train_clips: np.ndarray | None = None  # `clip_hashes` of what it was trained on, where that is known
        self._network = build_network(description.architecture, dtype)
        self.vocabulary = Vocabulary(description.words, description.lowercase)

    @classmethod
    @keywords_from(NetworkOptions)
    def create(
        cls,
        dataset: Dataset,
        options: SearchOptions | None = None,
        dtype: str = "float32",
        jit: bool = False,
        **sizes: Unpack[NetworkKeywords],
    ) -> "Captioner":
        """An untrained captioner that fits the dataset."""
        widths = tuple(stream.width for stream in dataset.streams)
        description = Description(
            architecture=Architecture(feature_widths=widths, vocabulary_size=len(dataset.vocabulary), **given(sizes)),
            streams=dataset.streams,
            num_frames=dataset.num_frames,
            search=options or SearchOptions(max_length=dataset.max_length),
            lowercase=dataset.vocabulary.lowercase,
            words=dataset.vocabulary.words,
        )
        captioner = cls(description, Frequencies.of(dataset.encoded("train").values()), dtype, jit)
        captioner._copy_weights({stream.name: Path(stream.weights) for stream in dataset.streams if stream.weights})
        captioner.train_clips = np.unique([clip_hashes(dataset, clip) for clip in dataset.splits["train"]])
        if description.architecture.normalize_features:
            captioner.network.get_layer("normalization").adapt(map(dataset.features, dataset.splits["train"]))
        return captioner

    @classmethod
    def load(cls, folder: PathLike, dtype: str = "float32", jit: bool = False) -> "Captioner":
        """Reads a model folder. Only numbers are taken from its `.keras` file, so no code in it can run."""
        description = read_description(Path(folder))
        with reading(path := Path(folder, _NGRAMS_FILE)), np.load(path, allow_pickle=False) as stored:
            frequencies = Frequencies(stored["keys"], stored["counts"], int(stored["clips"]))
            train_clips = stored.get("train_clips")
        captioner = cls(description, frequencies, dtype, jit)
        captioner.train_clips = train_clips
        captioner.load_weights(folder)
        captioner._copy_weights({stream.name: Path(folder, stream.name) for stream in description.streams})
        if (path := folder / REHEARSAL_FILE).exists():
            captioner._copied_files[REHEARSAL_FILE] = path.read_bytes()
        return captioner

    def load_weights(self, folder: PathLike) -> None:
        with reading(path := Path(folder, _NETWORK_FILE)):
            self._plain_network().load_weights(path)

    def _plain_network(self) -> keras.Model:
        """With the same weights, and without any optimizer."""
        return keras.Model(self.network.input, self.network.output, name=self.network.name)

    def save(self, folder: PathLike) -> None:
        """Writes the model's files, each whole or not at all, and `model.json` last."""
        if self.is_ensemble:
            raise ValueError("An ensemble is saved as its members.")
        with atomic_write(Path(folder, _NETWORK_FILE)) as scratch:
            self._plain_network().save(scratch)
        known: dict[str, Any] = {} if self.train_clips is None else {"train_clips": self.train_clips}
        with atomic_write(Path(folder, _NGRAMS_FILE)) as scratch:
            np.savez_compressed(scratch, **vars(self.frequencies), **known)
        for name, content in self._copied_files.items():
            with atomic_write(folder / name) as scratch:
                scratch.write_bytes(content)
        write_description(Path(folder), self.description)

    @property
    def network(self) -> keras.Model:
        """The functional model from `frames`, `frame_mask` and `words` to logits. Search uses its current weights.

        Another with the same layers, such as a clone, may be assigned.
        """
        return self._network

    @network.setter
    def network(self, network: keras.Model) -> None:
        if self.is_ensemble or not hasattr(network, "operations") or outline(network) != outline(self._network):
            raise ValueError(
                "A single captioner's network can be replaced only by one with the same layers and names, since search "
                "steps through them and `load` builds them anew. For other layers, see docs/extending.md."
            )
        self._network = network
        vars(self).pop("_stepper", None)

    @property
    def rehearsal(self) -> RehearsalSet | None:
        content = self._copied_files.get(REHEARSAL_FILE)
        return None if content is None else RehearsalSet.from_bytes(content)

    @rehearsal.setter
    def rehearsal(self, general: RehearsalSet | None) -> None:
        self._copied_files.pop(REHEARSAL_FILE, None)
        if general:
            self._copied_files[REHEARSAL_FILE] = general.to_bytes()

    def _copy_weights(self, weights: Mapping[str, Path]) -> None:
        """Takes in the backbones' weights that could not be downloaded again, such as the user's motion network."""
        for name in weights.keys() & BACKBONES.keys():
            for file in BACKBONES[name].unpublished_files(weights[name]):
                self.weights_copies[name] = file.parent.absolute()
                self._copied_files[Path(name, file.name)] = file.read_bytes()

    def ensemble_with(self, others: Sequence["Captioner"]) -> "Captioner":
        """A captioner that searches with the mean word probabilities of this one and the others."""

        def inputs(captioner: Captioner) -> object:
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
        for other in others:
            ensemble.add_train_clips(other)
        return ensemble

    def add_train_clips(self, other: "Captioner") -> None:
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

    @property
    def average_frame(self) -> np.ndarray:
        """That of the train split, which tells the decoder nothing. Zeros where features are not normalised."""
        architecture = self.description.architecture
        if not architecture.normalize_features:
            return np.zeros(sum(architecture.feature_widths), "float32")
        return np.array(self.network.get_layer("normalization").centre.numpy(), "float32")

    def start(self, frames: np.ndarray, mask: np.ndarray) -> Any:
        return self._stepper.start(frames, mask)

    def step(self, state: Any, words: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray, Any]:
        return self._stepper.step(state, words, parents)

    @cached_property
    def _stepper(self) -> Decoder:
        return Stepper(self.network, self.jit)

    @property
    def needs_fixed_shapes(self) -> bool:
        return needs_fixed_shapes(self.jit)
