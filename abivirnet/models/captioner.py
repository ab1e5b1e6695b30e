"""A network together with what is needed to use it."""

from collections.abc import Mapping
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

import keras
import numpy as np

from abivirnet.base.backend import needs_fixed_shapes
from abivirnet.base.files import PathLike, atomic_write, reading
from abivirnet.base.options import given
from abivirnet.data import Dataset
from abivirnet.metrics.cider import Frequencies
from abivirnet.models.architecture import Architecture, NetworkKeywords
from abivirnet.models.description import Description, read_description, write_description
from abivirnet.models.network import build_network, outline
from abivirnet.models.rehearsal import REHEARSAL_FILE, RehearsalSet
from abivirnet.models.searcher import NETWORK_FILE, NGRAMS_FILE, Searcher, read_ngrams
from abivirnet.models.seen_clips import clip_hashes
from abivirnet.models.stepper import Stepper
from abivirnet.models.transfer import start_output_bias
from abivirnet.search import Decoder, SearchOptions


class Captioner(Searcher):
    """Captions clips from their features. Make one with `create` or `load`. It is a `search.Decoder`.

    Attributes:
        vocabulary: Its words.
    """

    def __init__(
        self, description: Description, frequencies: Frequencies, dtype: str = "float32", jit: bool = False
    ) -> None:
        super().__init__(description, frequencies)
        self.dtype = dtype
        self.jit = jit
        self._copied_files: dict[Path, bytes] = {}
        self._network = build_network(description.architecture, dtype)

    @classmethod
    def create(
        cls,
        dataset: Dataset,
        options: SearchOptions | None = None,
        dtype: str = "float32",
        jit: bool = False,
        frequency_bias: bool = True,
        **sizes: Unpack[NetworkKeywords],
    ) -> "Captioner":
        """An untrained captioner that fits the dataset. `sizes` are fields of `NetworkOptions`."""
        widths = tuple(stream.width for stream in dataset.streams)
        description = Description(
            architecture=Architecture(feature_widths=widths, vocabulary_size=len(dataset.vocabulary), **given(sizes)),
            streams=dataset.streams,
            num_frames=dataset.num_frames,
            search=options or SearchOptions(max_length=dataset.max_length),
            tokenizer=dataset.vocabulary.tokenizer,
            lowercase=dataset.vocabulary.lowercase,
            words=dataset.vocabulary.words,
        )
        captioner = cls(description, Frequencies.of(dataset.encoded("train").values()), dtype, jit)
        captioner._copy_weights({stream.name: Path(stream.weights) for stream in dataset.streams if stream.weights})
        captioner.train_clips = np.unique([clip_hashes(dataset, clip) for clip in dataset.splits["train"]])
        if description.architecture.normalize_features:
            captioner.network.get_layer("normalization").adapt(map(dataset.features, dataset.splits["train"]))
        if frequency_bias:
            start_output_bias(captioner.network, chain.from_iterable(dataset.encoded("train").values()))
        return captioner

    @classmethod
    def load(cls, folder: PathLike, dtype: str = "float32", jit: bool = False) -> "Captioner":
        """Reads a model folder. Only numbers are taken from its `.keras` file, so no code in it can run."""
        description = read_description(Path(folder))
        frequencies, train_clips = read_ngrams(Path(folder))
        captioner = cls(description, frequencies, dtype, jit)
        captioner.train_clips = train_clips
        captioner.load_weights(folder)
        captioner._copy_weights({stream.name: Path(folder, stream.name) for stream in description.streams})
        if (path := folder / REHEARSAL_FILE).exists():
            captioner._copied_files[REHEARSAL_FILE] = path.read_bytes()
        return captioner

    def load_weights(self, folder: PathLike) -> None:
        with reading(path := Path(folder, NETWORK_FILE)):
            self._plain_network().load_weights(path)

    def _plain_network(self) -> keras.Model:
        """With the same weights, and without any optimizer."""
        return keras.Model(self.network.input, self.network.output, name=self.network.name)

    def save(self, folder: PathLike) -> None:
        """Writes the model's files, each atomically, and `model.json` last."""
        if self.is_ensemble:
            raise ValueError("An ensemble is saved as its members.")
        with atomic_write(Path(folder, NETWORK_FILE)) as scratch:
            self._plain_network().save(scratch)
        known: dict[str, Any] = {} if self.train_clips is None else {"train_clips": self.train_clips}
        with atomic_write(Path(folder, NGRAMS_FILE)) as scratch:
            np.savez_compressed(scratch, **vars(self.frequencies), **known)
        for name, content in self._copied_files.items():
            with atomic_write(folder / name) as scratch:
                scratch.write_bytes(content)
        write_description(Path(folder), self.description)

    @property
    def network(self) -> keras.Model:
        """The functional model from `frames`, `frame_mask` and `words` to logits. Search uses its current weights.

        You may assign another model with the same layers, such as a clone.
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
        for name, file in self._find_copies(weights):
            self._copied_files[Path(name, file.name)] = file.read_bytes()

    @property
    def average_frame(self) -> np.ndarray:
        architecture = self.description.architecture
        if not architecture.normalize_features:
            return np.zeros(sum(architecture.feature_widths), "float32")
        return np.array(self.network.get_layer("normalization").centre.numpy(), "float32")

    def step_with(self, decoder: Decoder) -> None:
        """Has search use a conversion of the network's present weights."""
        self._stepper = decoder

    @cached_property
    def _stepper(self) -> Decoder:
        return Stepper(self.network, self.jit)

    @property
    def needs_fixed_shapes(self) -> bool:
        return needs_fixed_shapes(self.jit)
