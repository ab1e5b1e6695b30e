"""A network together with what is needed to use it."""

import copy
import zipfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from abivirnet._backend import needs_fixed_shapes
from abivirnet._errors import AbivirnetError
from abivirnet._files import PathLike, atomic_write, write_json
from abivirnet.backbones.motion_description import MOTION_FILES, motion_folder
from abivirnet.data.batches import chunks, pad_frames
from abivirnet.data.dataset import SEARCH_CLIPS, Dataset
from abivirnet.data.feature_store import stack_streams
from abivirnet.data.vocabulary import Vocabulary
from abivirnet.metrics.cider import Frequencies
from abivirnet.models.description import DESCRIPTION_FILE, NETWORK_FILE, NGRAMS_FILE, Description, read_description
from abivirnet.models.network import Architecture, build_network
from abivirnet.models.stepper import Stepper
from abivirnet.search import Decoder, Ensemble, Hypothesis, SearchOptions, search


class Captioner:
    """Captions clips from their features. Make one with `create` or `load`. It is a `search.Decoder`.

    Attributes:
        network: The functional Keras model.
        vocabulary: Its words.
    """

    def __init__(
        self, description: Description, frequencies: Frequencies, dtype: str = "float32", jit: bool = False
    ) -> None:
        self.description, self.frequencies, self.dtype, self.jit = description, frequencies, dtype, jit
        self.is_ensemble = False
        self.carried: dict[str, Path] = {}  # stream name to the folder of a network that travels with this model
        self._carried_files: dict[Path, bytes] = {}
        self.network = build_network(description.architecture, dtype)
        self.vocabulary = Vocabulary(description.words, description.lowercase)

    @classmethod
    def create(
        cls,
        dataset: Dataset,
        options: SearchOptions | None = None,
        dtype: str = "float32",
        jit: bool = False,
        **sizes: Any,
    ) -> "Captioner":
        """An untrained captioner that fits the dataset. `sizes` are fields of `Architecture`."""
        widths = tuple(stream.width for stream in dataset.streams)
        description = Description(
            architecture=Architecture(feature_widths=widths, vocabulary_size=len(dataset.vocabulary), **sizes),
            streams=dataset.streams,
            num_frames=dataset.num_frames,
            search=options or SearchOptions(max_length=dataset.max_length),
            lowercase=dataset.vocabulary.lowercase,
            words=dataset.vocabulary.words,
        )
        captioner = cls(description, Frequencies.of(dataset.encoded("train").values()), dtype, jit)
        captioner._carry({one.name: motion_folder(one.weights) for one in dataset.streams if one.weights})
        if description.architecture.normalize_features:
            captioner.network.get_layer("normalization").adapt(map(dataset.features, dataset.splits["train"]))
        return captioner

    @classmethod
    def load(cls, folder: PathLike, dtype: str = "float32", jit: bool = False) -> "Captioner":
        """Reads a model folder. Only numbers are taken from its `.keras` file, so no code in it can run."""
        description, path = read_description(Path(folder)), Path(folder, NGRAMS_FILE)
        try:
            with np.load(path, allow_pickle=False) as stored:
                frequencies = Frequencies(stored["keys"], stored["counts"], int(stored["clips"]))
            captioner, path = cls(description, frequencies, dtype, jit), Path(folder, NETWORK_FILE)
            captioner.network.load_weights(path)
            captioner._carry({stream.name: Path(folder, stream.name) for stream in description.streams})
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            raise AbivirnetError(f"{path} is missing, damaged or from another model. Restore it from a copy.") from None
        return captioner

    def save(self, folder: PathLike) -> None:
        """Writes the model's files, each whole or not at all, and `model.json` last."""
        if self.is_ensemble:
            raise ValueError("An ensemble is saved as its members.")
        with atomic_write(Path(folder, NETWORK_FILE)) as scratch:
            self.network.save(scratch)
        with atomic_write(Path(folder, NGRAMS_FILE)) as scratch:
            np.savez_compressed(scratch, **vars(self.frequencies))
        for name, content in self._carried_files.items():
            with atomic_write(folder / name) as scratch:
                scratch.write_bytes(content)
        write_json(Path(folder, DESCRIPTION_FILE), self.description.model_dump(mode="json"))

    def _carry(self, folders: dict[str, Path]) -> None:
        """Takes in those that hold a motion network: it is the user's own, so it could not be downloaded again."""
        self.carried = {name: path.absolute() for name, path in folders.items() if (path / MOTION_FILES[0]).is_file()}
        self._carried_files = {
            Path(name, file): (path / file).read_bytes() for name, path in self.carried.items() for file in MOTION_FILES
        }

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
        ensemble._stepper, ensemble.is_ensemble = Ensemble([self, *others]), True
        return ensemble

    def search(
        self, clips: Sequence[np.ndarray], options: SearchOptions | None = None, return_attention: bool = False
    ) -> list[list[Hypothesis]]:
        """The captions of each `(frames, features)` array, as ids. `options` default to those saved with the model."""
        num_frames, found = self.description.num_frames, []
        for batch in chunks(list(clips), SEARCH_CLIPS):
            frames, mask = pad_frames([stack_streams([clip], num_frames) for clip in batch], frames=num_frames)
            found += search(self, frames, mask, options or self.description.search, return_attention)
        return found

    def caption(self, clips: Sequence[np.ndarray], options: SearchOptions | None = None) -> list[str]:
        """The best caption of each `(frames, features)` array."""
        return [self.vocabulary.decode(found[0].words) for found in self.search(clips, options)]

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
