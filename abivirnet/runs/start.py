"""The network that training starts from: new, or an earlier model's; and with any word vectors."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from abivirnet.base.messages import AbivirnetError, log
from abivirnet.base.runtime import choose_runtime
from abivirnet.data import Dataset, read_word_vectors
from abivirnet.inference.trained_models import load_captioner
from abivirnet.models.description import Description, read_description
from abivirnet.runs.dataset import embed_with_siglip
from abivirnet.search.steering import steered
from abivirnet.settings import Settings
from abivirnet.training.history import CHECKPOINT_FILE

if TYPE_CHECKING:
    from abivirnet.models import Captioner


def load_start(settings: Settings, model: Path) -> "Captioner":
    start = load_captioner(model, "float32")
    encoder = start.description.architecture.encoder
    if settings.ENCODER not in ("lstm", encoder):
        raise AbivirnetError(f"INIT_MODEL has the {encoder} encoder, not {settings.ENCODER}. Set only one of the two.")
    return start


def starting_captioner(
    settings: Settings,
    dataset: Dataset,
    start: "Captioner | None",
    vectors: dict[int, np.ndarray],
    resumed: dict[str, Any],
) -> "Captioner":
    """`resumed` is what `sizes_to_resume` gave."""
    runtime = choose_runtime(settings.PRECISION, settings.JIT_COMPILE)
    import keras

    from abivirnet.models import Captioner
    from abivirnet.models.transfer import copy_weights, ground_words, start_embeddings

    keras.utils.set_random_seed(settings.SEED)
    options = replace(settings.search_options(), n_best=1)
    sizes = vars(settings.network_options())
    if options.sampling == "multinomial":  # random draws would make a poor default
        options = replace(options, sampling="max_likelihood")
    if start:
        chosen = {name: sizes[name] for name in ("dropout", "feature_noise", "train_embeddings")}
        sizes = _sizes_of(start.description) | chosen
    sizes |= resumed
    dtype = runtime.training_dtype
    captioner = Captioner.create(dataset, options, dtype, runtime.jit, settings.FREQUENCY_BIAS, **sizes)
    steered(captioner, options)  # refuses a STYLE that no source has
    if start:
        copy_weights(start.network, captioner.network)
        captioner.add_train_clips(start)
        captioner.rehearsal = start.rehearsal
    new_words = dataset.vocabulary.words[len(start.vocabulary.words) if start else 0 :]
    if sizes["grounding_size"] and new_words:
        ground_words(captioner.network, embed_with_siglip(settings, new_words, "Embedding words"), fit_basis=not start)
    start_embeddings(captioner.network, vectors)
    return captioner


def sizes_to_resume(folder: Path) -> dict[str, Any]:
    """A run that goes on from a checkpoint has the network that it began with."""
    return _sizes_of(read_description(folder / "model")) if (folder / CHECKPOINT_FILE).exists() else {}


def _sizes_of(description: Description) -> dict[str, Any]:
    from_the_data = ("feature_widths", "vocabulary_size")
    return {name: value for name, value in vars(description.architecture).items() if name not in from_the_data}


def word_vectors(settings: Settings, dataset: Dataset, start: "Captioner | None") -> dict[int, np.ndarray]:
    """By word id, for the words that no starting model knows."""
    words = dataset.vocabulary.words[len(start.vocabulary.words) if start else 0 :]
    if not (settings.WORD_VECTORS and words):
        return {}
    path = settings.DATA_ROOT_PATH / settings.WORD_VECTORS
    vectors = read_word_vectors(path, words)
    width = start.description.architecture.embedding_size if start else settings.TARGET_TEXT_EMBEDDING_SIZE
    if (found := len(next(iter(vectors.values())))) != width:
        fix = "Use vectors as wide as INIT_MODEL's" if start else f"Set TARGET_TEXT_EMBEDDING_SIZE={found}"
        raise AbivirnetError(f"{path} has vectors of {found} values, not {width}. {fix}.")
    log.info(f"{path} has vectors for {len(vectors):,} of {len(words):,} words.")
    return {dataset.vocabulary.id_of(word): vector for word, vector in vectors.items()}
