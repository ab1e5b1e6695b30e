"""Converted decoders against the Keras ones."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from abivirnet.inference.trained_models import BUNDLED_FOLDER, load_captioner, load_searcher
from abivirnet.lite.convert import check_alike
from abivirnet.lite.stepper import LiteStepper
from abivirnet.models import Captioner
from abivirnet.models.int8_conversion import convert_decoder
from abivirnet.models.transfer import ground_words
from abivirnet.search import beam_search
from abivirnet.search.batched import pad_frames
from tests.support import TINY, randomize, toy_dataset


@pytest.mark.parametrize(
    "variant",
    [
        {"decoder": "conditional_gru", "attention": "dot", "context_gate": True, "decoder_layers": 2},
        {"attention": "uniform", "encoder_layers": 0, "tie_embeddings": True, "context_in_output": False}
        | {"layer_normalization": True, "layer_noise": 0.1, "output_layers": [("tanh", 7)]},
        {"grounding_size": 3, "word_coverage": True},
    ],
)
def test_in_float32_search_finds_just_the_same(variant, capfd):
    dataset = toy_dataset()
    captioner = Captioner.create(dataset, **TINY, **variant, gate_in_output=True, initial_state_bias=True)
    if variant.get("grounding_size"):
        embeddings = np.random.default_rng(0).normal(size=(len(dataset.vocabulary.words), 6))
        ground_words(captioner.network, embeddings, fit_basis=True)
    randomize(captioner.network)
    captioner.save("model")
    convert_decoder(Path(), "model", "float32")
    capfd.readouterr()
    lite = LiteStepper(Path(), 5)
    for count in (3, 1, 5):  # the graphs are resized, and the first two have fewer frames than they take
        clips = pad_frames([dataset.features(clip) for clip in dataset.splits["train"][:count]])
        both = [beam_search(one, *clips, beam_size=3, max_length=6, return_attention=True) for one in (lite, captioner)]
        for ours, theirs in zip(*(sum(found, []) for found in both), strict=True):  # noqa: RUF017
            assert ours.words == theirs.words and ours.score == pytest.approx(theirs.score, abs=1e-4)
            assert_allclose(ours.attention, theirs.attention, atol=1e-4)
    assert capfd.readouterr().err == ""


def test_in_int8_the_bundled_model_says_nearly_the_same_alone_or_in_a_batch():
    exact, lite = Captioner.load(BUNDLED_FOLDER), load_searcher("bundled", "int8")
    clips = list(exact.rehearsal.features[:20])
    found = lite.search(clips)
    assert not isinstance(lite, Captioner) and found[:3] == [lite.search([clip])[0] for clip in clips[:3]]
    assert sum(one[0].words == other[0].words for one, other in zip(found, exact.search(clips), strict=True)) >= 15
    assert lite.confidences(clips[0], found[0]) == pytest.approx(exact.confidences(clips[0], found[0]), abs=0.03)
    assert load_captioner("bundled", "int8").search(clips[:3]) == found[:3]  # as `evaluate` loads it


@pytest.mark.parametrize("found", [[1.0, -1.0], [np.nan, 1.0]])
def test_the_check_refuses_another_result(found):
    with pytest.raises(ValueError, match="does not give"):
        check_alike(np.array(found), np.ones(2))
