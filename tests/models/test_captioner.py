import json
from pathlib import Path

import keras
import numpy as np
import pytest

from abivirnet import AbivirnetError
from abivirnet.data import BatchShape, Dataset, Vocabulary
from abivirnet.data.features.streams import Stream
from abivirnet.inference.trained_models import check_streams
from abivirnet.models import Captioner
from abivirnet.models.transfer import copy_weights, ground_words
from abivirnet.search import END, START, SearchOptions
from tests.support import TINY, array, randomize, run_python, toy_dataset

DATASET = toy_dataset()
CLIPS = [DATASET.features(clip) for clip in DATASET.splits["train"]]


def make(**options):
    captioner = Captioner.create(DATASET, SearchOptions(max_length=6), **TINY | options)
    if options.get("grounding_size"):
        embeddings = np.random.default_rng(0).normal(size=(len(DATASET.vocabulary.words), 6))
        ground_words(captioner.network, embeddings, fit_basis=True)
    randomize(captioner.network)
    return captioner


@pytest.mark.parametrize(
    "options",
    [
        {"dropout": 0.5, "feature_noise": 0.5, "grounding_size": 3},
        {"grounding_size": 3, "word_coverage": True, "decoder_layers": 2},
        {"decoder": "conditional_gru", "attention": "scaled_dot", "context_gate": True, "tie_embeddings": True},
        {"encoder_layers": 0, "attention": "uniform", "context_in_output": False, "normalize_features": False},
        {"encoder_layers": 2, "decoder_layers": 3, "bidirectional": False, "decoder": "gru"},
        {
            "layer_noise": 0.5,
            "layer_normalization": True,
            "output_layers": [("linear", 6), ("relu", 8)],
            "decoder": "conditional_lstm",
            "decoder_layers": 2,
        },
        {"jit": True, "context_gate": True, "gate_in_output": True, "initial_state_bias": True, "dropout_on": "states"},
    ],
)
def test_search_scores_a_caption_as_the_whole_network_does(options):
    captioner = make(**options)
    for clip, found in zip(CLIPS, captioner.search(CLIPS[:3], SearchOptions(n_best=2, max_length=6)), strict=False):
        for one in found:
            expected = np.log(whole_network_probabilities(captioner, clip, one.words)).sum()
            assert one.log_probability == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("sampling", ["max_likelihood", "multinomial"])
@pytest.mark.usefixtures("optimised_graphs")
def test_a_caption_is_the_same_alone_and_in_any_batch(dtype, sampling):
    captioner, options = make(dtype=dtype), SearchOptions(sampling=sampling, max_length=6)
    alone = [captioner.caption([clip], options)[0] for clip in CLIPS]
    assert len(set(alone)) > 3
    assert captioner.caption(CLIPS, options) == alone == captioner.caption(CLIPS[::-1], options)[::-1]


def test_the_dataset_searches_with_a_model():
    captioner = make()
    beam = DATASET.beam_search(captioner, "train", max_length=6)
    assert list(beam.values()) == captioner.caption(CLIPS)
    assert DATASET.sample(captioner, "train", top_k=1) == DATASET.beam_search(captioner, "train", beam_size=1) != beam


def test_a_saved_model_gives_the_same_captions_in_a_new_process():
    captioner = make(decoder_layers=2, grounding_size=3, word_coverage=True)
    captioner.save("model")
    assert sorted(path.name for path in Path("model").iterdir()) == ["model.json", "model.keras", "ngrams.npz"]
    np.savez("clips.npz", *CLIPS)
    code = """
import json, keras, numpy, abivirnet.models
loaded = abivirnet.models.Captioner.load("model")
loaded.network.set_weights(keras.saving.load_model("model/model.keras", safe_mode=True).get_weights())
clips = list(numpy.load("clips.npz").values())
print(json.dumps([abivirnet.models.Captioner.load("model").caption(clips), loaded.caption(clips)]))
"""
    result = run_python("-c", code)
    assert json.loads(result.stdout or "null") == [captioner.caption(CLIPS)] * 2, result.stderr


def test_new_words_leave_the_old_words_logits_as_they_were():
    trained, inputs = make(grounding_size=3, word_coverage=True), next(DATASET.batches("val", BatchShape()))
    wider = DATASET.vocabulary.extended(Vocabulary(["cat", "wombat"]))
    dataset = Dataset({"c0": CLIPS[0]}, DATASET.captions, {"train": ["c0"]}, wider)
    extended = Captioner.create(dataset, **TINY, grounding_size=3, word_coverage=True)
    copy_weights(trained.network, extended.network)
    old, new = (one.network({name: inputs[name] for name in one.network.input}) for one in (trained, extended))
    np.testing.assert_allclose(new[..., :-1], old, atol=1e-5)


def whole_network_probabilities(captioner, clip, words):
    inputs = {"frames": clip[None], "frame_mask": np.ones((1, len(clip)), bool), "words": np.array([[[START, *words]]])}
    return np.array(keras.ops.softmax(captioner.network(inputs)))[0, 0, range(len(words) + 1), [*words, END]]


def test_an_ensemble_averages_the_probabilities_of_models_that_differ():
    members = make(), make(decoder="gru", encoder_layers=0, attention="dot")
    ensemble = members[0].ensemble_with(members[1:])
    for clip, (best,) in zip(CLIPS, ensemble.search(CLIPS[:3]), strict=False):
        mean = np.mean([whole_network_probabilities(one, clip, best.words) for one in members], axis=0)
        assert best.log_probability == pytest.approx(np.log(mean).sum(), abs=1e-3)
    assert ensemble.caption(CLIPS) not in [one.caption(CLIPS) for one in members]


def test_word_grounding_adds_the_gated_match_of_the_attended_frames_to_each_word():
    embeddings = np.random.default_rng(0).normal(size=(len(DATASET.vocabulary.words), 6))
    network = make(grounding_size=3).network
    batch = next(DATASET.batches("val", BatchShape(2, 1)))
    layers = [network.get_layer(name) for name in ("normalization", "decoder_0", "grounding", "logits")]
    probe = keras.Model(network.input, [layers[0].output, *layers[1].output, network.output])
    features, states, attention, logits = map(np.array, probe({name: batch[name] for name in network.input}))

    centred = embeddings - embeddings.mean(axis=0)
    basis = np.linalg.svd(centred)[2][:3].T  # a component's sign cancels in the product
    vectors = centred @ basis / np.linalg.norm(centred @ basis, axis=1, keepdims=True)
    gate = 1 / (1 + np.exp(-(states @ np.array(layers[2].gate_kernel) + np.array(layers[2].gate_bias))))
    expected = (gate * np.einsum("cswf,cfx->cswx", attention, features @ basis)) @ vectors.T
    layers[3].vectors.assign(np.zeros(layers[3].vectors.shape))
    without = np.array(network({name: batch[name] for name in network.input}))
    np.testing.assert_allclose((logits - without)[..., END + 1 :], expected, atol=1e-4)
    assert np.abs(expected).mean() > 0.05


def test_coverage_takes_its_strength_from_each_word_that_is_said():
    captioner = Captioner.create(DATASET, **TINY, grounding_size=6, word_coverage=True)
    words = ["cat", "dog", "bird", "grass", "runs", "is", "on"]
    ids = list(map(captioner.vocabulary.id_of, words))
    embeddings = np.zeros((len(captioner.vocabulary.words), 6))  # the other words are not grounded
    embeddings[np.array(ids) - END - 1] = np.random.default_rng(0).normal(size=(7, 6))
    ground_words(captioner.network, embeddings, fit_basis=True)
    said = [START, *captioner.vocabulary.encode("a cat a cat")]
    inputs = {"frames": CLIPS[0][None], "frame_mask": np.ones((1, len(CLIPS[0])), bool), "words": np.array([[said]])}
    covered = np.array(captioner.network(inputs))[0, 0]
    vectors = captioner.network.get_layer("coverage").vectors
    vectors.assign(np.zeros(vectors.shape))
    lost = np.array(captioner.network(inputs))[0, 0] - covered
    np.testing.assert_allclose(lost[:, ids[0]], [0, 0, 6, 6, 12], atol=1e-4)
    assert not lost[:, captioner.vocabulary.id_of("a")].any() and not lost[:2].any()


def test_an_ensemble_needs_one_vocabulary():
    captioner = make()
    other = Captioner.create(Dataset({"a": CLIPS[0]}, {"a": ["wombat"]}, {"train": ["a"]}), **TINY)
    with pytest.raises(AbivirnetError, match="same vocabulary"):
        captioner.ensemble_with([other])


def test_other_backbone_weights_are_refused():
    with pytest.raises(AbivirnetError, match="other siglip weights"):
        check_streams([Stream("siglip", 768, "aa")], [Stream("siglip", 768, "bb")])


def test_a_newer_or_damaged_model_is_refused():
    make().save("model")
    Path("model/model.keras").write_bytes(b"broken")
    with pytest.raises(AbivirnetError, match=r"model\.keras is missing, damaged"):
        Captioner.load("model")
    Path("model/model.json").write_text('{"format_version": 99}')
    with pytest.raises(AbivirnetError, match=r"format 99.*Upgrade"):
        Captioner.load("model")


def test_normalisation_and_further_layers_follow_the_equations():
    network = make(
        layer_normalization=True, output_layers=[("relu", 6)], encoder_layers=0, normalize_features=False
    ).network
    frames = CLIPS[1]

    def weights(name):
        return [np.array(weight) for weight in network.get_layer(name).get_weights()]

    def normalized(x, gamma, beta):
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-3) * gamma + beta

    def sigmoid(x):
        return 1 / (1 + np.exp(-x))

    initial, from_word, from_context, recurrent, bias, key, key_bias, query, energy, *norms = weights("decoder_0")
    values = normalized(frames, *weights("normalized_values"))
    word = normalized(weights("embedding")[0][START], *weights("normalized_words"))
    hidden, memory = np.split(np.tanh(values.mean(0) @ initial), 2)
    hidden, memory = normalized(hidden, *norms[:2]), normalized(memory, *norms[2:])
    attention = np.exp(np.tanh(values @ key + key_bias + hidden @ query) @ energy[:, 0])
    context = attention @ values / attention.sum()
    write, keep, new, show = np.split(word @ from_word + context @ from_context + hidden @ recurrent + bias, 4)
    hidden = sigmoid(show) * np.tanh(sigmoid(keep) * memory + sigmoid(write) * np.tanh(new))
    of_state, of_word, output_bias, of_context = weights("deep_output")
    hidden = normalized(hidden, *weights("normalized_states"))
    readout = np.tanh(hidden @ of_state + word @ of_word + context @ of_context + output_bias)
    kernel, further_bias = weights("output_layer_0")
    readout = np.maximum(normalized(readout, *weights("normalized_readout")) @ kernel + further_bias, 0)
    kernel, word_bias = weights("logits")
    expected = normalized(readout, *weights("normalized_output_layer_0")) @ kernel + word_bias
    inputs = {"frames": frames[None], "frame_mask": np.ones((1, len(frames)), bool), "words": np.array([[[START]]])}
    np.testing.assert_allclose(array(network(inputs))[0, 0, 0], expected, atol=1e-4)
