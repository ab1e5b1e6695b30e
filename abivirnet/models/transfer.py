"""Gives a new network what is already known: word frequencies, word vectors, or a trained model's weights."""

from collections.abc import Iterable

import keras
import numpy as np

from abivirnet.data.vocabulary import SPECIAL_TOKENS

# The weights that have an entry for each word, with the axis of those entries.
_PER_WORD = {("embedding", "embeddings"): 0, ("logits", "kernel"): 1, ("logits", "bias"): 0, ("logits", "vectors"): 1}
_PER_WORD["logits", "embeddings"] = 0  # where they are tied
_PER_WORD["coverage", "vectors"] = 0


def ground_words(network: keras.Model, embeddings: np.ndarray, fit_basis: bool) -> None:
    """Sets the fixed vectors of the vocabulary's last `len(embeddings)` words from their text embeddings.

    A word whose embedding is all zeros is not grounded.
    """
    grounding = network.get_layer("grounding")
    logits = network.get_layer("logits")
    if fit_basis:
        grounded = embeddings[embeddings.any(axis=1)]
        centred = grounded - grounded.mean(axis=0)
        grounding.word_centre.assign(grounded.mean(axis=0))
        grounding.basis.assign(np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, : grounding.units].copy())
    projected = (embeddings - _array(grounding.word_centre)) @ _array(grounding.basis)
    projected /= np.maximum(np.linalg.norm(projected, axis=1, keepdims=True), 1e-12)
    projected[~embeddings.any(axis=1)] = 0
    vectors = _array(logits.vectors)
    vectors[:, vectors.shape[1] - len(projected) :] = projected.T
    logits.vectors.assign(vectors)
    for coverage in (layer for layer in network.layers if layer.name == "coverage"):
        coverage.vectors.assign(_duals(vectors.T))
    table = network.get_layer("embedding").embeddings
    if fit_basis:  # they are also a good start for the words that the decoder reads
        start = _array(table)
        width = min(table.shape[1], grounding.units)
        start[len(SPECIAL_TOKENS) :, :width] += projected[:, :width]
        table.assign(start)


def _duals(vectors: np.ndarray) -> np.ndarray:
    """Each has a product of 1 with its own word's vector, and as little as may be with the others'."""
    duals = vectors @ np.linalg.pinv(vectors.T @ vectors, hermitian=True)
    return duals / np.maximum((duals * vectors).sum(axis=1, keepdims=True), 1e-12)


def start_output_bias(network: keras.Model, captions: Iterable[np.ndarray]) -> None:
    """Sets the softmax's bias to the words' log-frequencies.

    From zero, a bias takes thousands of updates to get there. The network is quicker to say the same by holding the
    tanh before the softmax at -1 or 1, and then little gradient passes through it.
    """
    bias = network.get_layer("logits").bias
    counts = np.bincount(np.concatenate(list(captions)), minlength=bias.shape[0])
    logs = np.log1p(counts)
    bias.assign(logs - logs.mean())


def start_embeddings(network: keras.Model, vectors: dict[int, np.ndarray]) -> None:
    """Puts pretrained vectors in the rows of these word ids."""
    table = network.get_layer("embedding").embeddings
    start = _array(table)
    for word, vector in vectors.items():
        start[word] = vector
    table.assign(start)


def copy_weights(source: keras.Model, target: keras.Model) -> None:
    """Copies into the same architecture with a vocabulary as large or larger. A new word starts as a rare one."""
    # By their places, since Keras numbers the layers of a user's encoder afresh each time.
    layers = ([layer for layer in network.layers if layer.weights] for network in (target, source))
    for layer, trained_layer in zip(*layers, strict=True):
        for weight, trained in zip(layer.weights, trained_layer.weights, strict=True):
            values = _array(trained)
            axis = _PER_WORD.get((layer.name, weight.name))
            if axis is not None:
                # The vocabulary is in order of frequency, so its last tenth is the rare words.
                rare = np.array_split(values, min(10, values.shape[axis]), axis)[-1].mean(axis, keepdims=True)
                values = np.concatenate([values, rare.repeat(weight.shape[axis] - values.shape[axis], axis)], axis)
            weight.assign(values)


def _array(weight: keras.Variable) -> np.ndarray:
    return np.array(weight.numpy(), "float32")
