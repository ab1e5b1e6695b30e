import keras
import numpy as np
import pytest

from abivirnet.data import BatchShape, Dataset, Vocabulary
from abivirnet.models import Captioner
from abivirnet.search import Ensemble
from tests.support import TINY, randomize, toy_dataset

DATASET = toy_dataset()


def make(seed=0, **sizes):
    captioner = Captioner.create(DATASET, **TINY | sizes)
    randomize(captioner.network, seed)
    return captioner


def test_evaluate_counts_real_words_only():
    network, shape = make().network, BatchShape(clips=8, captions=4)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True, reduction="mean_with_sample_weight")
    network.compile("adam", loss, weighted_metrics=["accuracy"])
    (batch,) = DATASET.batches("val", shape)
    logits = np.array(network({name: batch[name] for name in network.input}), float)[batch["weights"] > 0]
    targets = batch["targets"][batch["weights"] > 0]
    expected = (np.log(np.exp(logits).sum(-1)) - logits[range(len(targets)), targets]).mean()
    found = network.evaluate(DATASET.tf_dataset("val", shape), verbose=0)
    assert found == pytest.approx([expected, (logits.argmax(-1) == targets).mean()], rel=1e-4)


def test_an_assigned_network_is_searched_and_saved_or_else_refused():
    captioner, other = make(0), make(1)
    before, expected = (DATASET.beam_search(one, "val", max_length=5) for one in (captioner, other))
    clone = keras.models.clone_model(other.network)
    clone.set_weights(other.network.get_weights())
    captioner.network = clone
    captioner.save("model")
    for one in (captioner, Captioner.load("model")):
        assert DATASET.beam_search(one, "val", max_length=5) == expected != before
    squashed = keras.Model(clone.input, keras.ops.tanh(clone.output))
    renamed = keras.models.clone_model(clone)
    renamed.get_layer("deep_output").name = "mine"
    for network in (squashed, renamed, make(attention="uniform").network, None):
        with pytest.raises(ValueError, match="same layers"):
            captioner.network = network


def test_fit_takes_numpy_batches_in_tuples():
    network = Captioner.create(DATASET, **TINY).network
    network.compile(keras.optimizers.Adam(0.05), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    batches = DATASET.batches("train", BatchShape(24, 3), seed=0, epochs=12)
    losses = network.fit(((batch,) for batch in batches), steps_per_epoch=1, epochs=8, verbose=0).history["loss"]
    assert losses[-1] < 0.8 * losses[0]


def test_a_model_that_is_past_the_limits_of_the_settings_loads():
    captioner = make(encoder_layers=0, encoder_size=0, feature_noise=1.0)
    captioner.save("model")
    assert Captioner.load("model").description == captioner.description


def test_a_dataset_decodes_with_the_models_words():
    captioner, clips = make(), DATASET.splits["val"]
    features = {clip: DATASET.features(clip) for clip in clips}
    other = Dataset(features, DATASET.captions, {"val": clips}, Vocabulary(["wombat"]), num_frames=5, max_length=5)
    for model in (captioner, Ensemble([captioner])):
        assert other.beam_search(model, "val") == DATASET.beam_search(captioner, "val", max_length=5)
        assert other.sample(model, "val") == DATASET.sample(captioner, "val", max_length=5)


def test_a_long_caption_is_cut_to_the_length_that_search_writes():
    dataset = Dataset({"a": np.ones((1, 2))}, {"a": ["a b c", "a b c d", "a b c d e"]}, {"train": ["a"]}, max_length=3)
    (batch,) = dataset.batches("train", BatchShape(1, 3, bucket=False))
    assert [dataset.decode(ids) for ids in batch["targets"][0]] == ["a b c"] * 3
    assert batch["weights"][0].sum(axis=1).tolist() == [4, 3, 3]  # only the whole one teaches where to end
