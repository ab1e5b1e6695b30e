"""`yao_attention` against its authors' loss and optimizer, written out in NumPy with gradients by complex steps."""

from pathlib import Path

import numpy as np
import pytest

from abivirnet import load_settings
from abivirnet.data import Dataset
from abivirnet.models import Captioner
from abivirnet.search import START
from abivirnet.training.fit import fit
from abivirnet.training.plan import TrainingPlan
from tests.support import TINY, randomize, toy_dataset


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x) / np.exp(x).sum()


def read_caption(w, frames, caption):
    """Its negative log-likelihood, and how long each frame was looked at."""
    hidden, memory = np.split(np.tanh(frames.mean(0) @ w["decoder_0/initial_kernel"] + w["decoder_0/initial_bias"]), 2)
    loss = looks = 0
    for last, target in zip([START, *caption], caption, strict=False):
        word = w["embedding/embeddings"][last]
        keys = frames @ w["decoder_0/key_kernel"] + w["decoder_0/key_bias"]
        attention = softmax(np.tanh(hidden @ w["decoder_0/query_kernel"] + keys) @ w["decoder_0/energy_kernel"])[:, 0]
        context = sigmoid(hidden @ w["decoder_0/gate_kernel"] + w["decoder_0/gate_bias"]) * (attention @ frames)
        gates = word @ w["decoder_0/word_kernel"] + context @ w["decoder_0/context_kernel"]
        write, forget, candidate, read = np.split(
            gates + hidden @ w["decoder_0/recurrent_kernel"] + w["decoder_0/bias"], 4
        )
        memory = sigmoid(forget) * memory + sigmoid(write) * np.tanh(candidate)
        hidden = sigmoid(read) * np.tanh(memory)
        output = hidden @ w["deep_output/state_kernel"] + word @ w["deep_output/word_kernel"]
        output = np.tanh(output + context @ w["deep_output/context_kernel"] + w["deep_output/bias"])
        loss = loss - np.log(softmax(output @ w["logits/kernel"] + w["logits/bias"])[target])
        looks = looks + attention
    return loss, looks


def authors_loss(w, pairs):
    losses, looks = map(np.array, zip(*(read_caption(w, *pair) for pair in pairs), strict=True))
    l2 = sum((weight**2).sum() for weight in w.values())
    return losses.mean() + 1e-4 * l2 + 0.70602 * ((1 - looks) ** 2).sum(axis=0).mean()


def gradient_of(w, pairs):
    gradient = {name: np.zeros(weight.shape) for name, weight in w.items()}
    for name, weight in w.items():
        for index in np.ndindex(weight.shape):
            nudged = weight.astype(complex)
            nudged[index] += 1e-20j
            gradient[name][index] = authors_loss(w | {name: nudged}, pairs).imag / 1e-20
    return gradient


def weights_of(captioner):
    layers = captioner.network.layers
    return {f"{layer.name}/{one.name}": one.numpy().astype(float) for layer in layers for one in layer.weights}


@pytest.mark.parametrize(("repeats", "is_clipped"), [(0, False), (22, True)])
def test_updates_of_yao_attention_are_the_authors(repeats, is_clipped):
    random = np.random.default_rng(0)
    features = {clip: random.normal(size=(5, 3)).astype("float32") for clip in "abc"}
    captions = {"a": ["a cat runs"], "b": ["a dog runs to a cat" + " cat" * repeats], "c": ["a cat"]}
    dataset = Dataset(features, captions, {"train": list("abc"), "val": ["a"]}, num_frames=5)
    sizes = {"TARGET_TEXT_EMBEDDING_SIZE": 3, "DECODER_HIDDEN_SIZE": 3, "ATTENTION_SIZE": 2}
    settings = load_settings(PRESET="yao_attention", **sizes, DROPOUT_P=0, MAX_UPDATES=2)
    captioner = Captioner.create(dataset, **vars(settings.network_options()))
    randomize(captioner.network)
    start = weights_of(captioner)
    pairs = [(features[clip].astype(float), ids[0]) for clip, ids in dataset.encoded("train").items()]

    w = dict(start)
    mean_square_gradient = dict.fromkeys(w, 0)
    mean_square_step = dict.fromkeys(w, 0)
    losses = []
    norms = []
    for _ in range(2):  # the second also shows what Adadelta remembers
        losses.append(authors_loss(w, pairs))
        gradient = gradient_of(w, pairs)
        norms.append(np.sqrt(sum((part**2).sum() for part in gradient.values())))
        for name, part in gradient.items():
            clipped = part * min(1, 10 / norms[-1])
            mean_square_gradient[name] = 0.95 * mean_square_gradient[name] + 0.05 * clipped**2
            step = -np.sqrt(mean_square_step[name] + 1e-6) / np.sqrt(mean_square_gradient[name] + 1e-6) * clipped
            mean_square_step[name] = 0.95 * mean_square_step[name] + 0.05 * step**2
            w[name] = w[name] + step
    assert (norms[0] > 10) == is_clipped

    fit(captioner, dataset, settings.group(TrainingPlan), Path("run"))
    assert np.genfromtxt("run/history.csv", delimiter=",", names=True)["loss"] == pytest.approx(np.mean(losses), 1e-5)
    for name, weight in weights_of(captioner).items():
        np.testing.assert_allclose(weight - start[name], w[name] - start[name], rtol=1e-3, atol=2e-6, err_msg=name)


def test_a_new_network_starts_at_the_words_frequencies():
    dataset = toy_dataset()
    bias = Captioner.create(dataset, **TINY).network.get_layer("logits").bias.numpy()
    runs, cat = map(dataset.vocabulary.id_of, ("runs", "cat"))
    assert np.exp(bias[runs] - bias[cat]) == pytest.approx((48 + 1) / (24 + 1), 1e-5)
    assert not Captioner.create(dataset, frequency_bias=False, **TINY).network.get_layer("logits").bias.numpy().any()
