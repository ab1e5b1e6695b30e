"""`initial_state`, `return_state`, and cloning."""

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

from abivirnet import layers
from tests.support import array, randomize

RANDOM = np.random.default_rng(0)
DECODERS = [layers.AttentionLSTM, layers.AttentionGRU, layers.ConditionalLSTM, layers.ConditionalGRU]


def normal(*shape):
    return keras.ops.convert_to_tensor(RANDOM.normal(size=shape).astype("float32"))


@pytest.mark.parametrize("captions", [(), (3,)])
@pytest.mark.parametrize("kind", DECODERS)
def test_words_in_two_calls_give_what_one_call_gives(kind, captions):
    layer, words, frames = (
        kind(6, return_attention=True, return_state=True),
        normal(2, *captions, 5, 4),
        normal(2, 3, 7),
    )
    layer([words, frames])
    randomize(layer)
    whole = layer([words, frames])
    _, _, *state = layer([words[..., :2, :], frames])
    states, attention, *last = layer([words[..., 2:, :], frames], initial_state=state)
    for ours, expected in zip(
        [states, attention, *last], [whole[0][..., 2:, :], whole[1][..., 2:, :], *whole[2:]], strict=True
    ):
        assert_allclose(array(ours), array(expected), atol=1e-5)


def test_a_functional_model_with_a_state_keeps_its_masks_and_reloads():
    inputs = [keras.Input((None, 4)), keras.Input((None, 7)), keras.Input((6,))]
    words, frames = (keras.layers.Masking()(part) for part in inputs[:2])
    frames, *_ = layers.SequenceLSTM(3, True, return_state=True)(frames, initial_state=[inputs[2][:, :3]] * 4)
    model = keras.Model(inputs, layers.AttentionGRU(6)([words, frames], initial_state=inputs[2]))
    randomize(model)
    model.save("model.keras")
    words, frames, state = (array(normal(*shape)) for shape in ((2, 3, 4), (2, 4, 7), (2, 6)))
    expected = array(model([words, frames, state]))
    padded = [np.pad(part, [(0, 0), (1, 1), (0, 0)]) for part in (words, frames)]
    assert_allclose(array(keras.saving.load_model("model.keras")([*padded, state]))[:, 1:-1], expected, atol=1e-5)
    assert not np.allclose(array(model([words, frames, -state])), expected, atol=1e-2)


@pytest.mark.parametrize("bidirectional", [False, True])
def test_states_in_and_out_are_those_of_keras(bidirectional):
    ours = layers.SequenceLSTM(5, bidirectional, return_state=True)
    theirs = keras.layers.LSTM(5, return_sequences=True, return_state=True)
    theirs = keras.layers.Bidirectional(theirs) if bidirectional else theirs
    inputs, mask = normal(2, 4, 3), keras.ops.convert_to_tensor([[True] * 4, [True, True, False, False]])
    state = [normal(2, 5) for _ in range(4 if bidirectional else 2)]
    ours(inputs), theirs(inputs)
    randomize(ours)
    kernel, recurrent, bias = ours.get_weights()
    theirs.set_weights(
        [part for one in zip(np.hsplit(kernel, len(bias)), recurrent, bias, strict=True) for part in one]
    )
    (found, *last), (expected, *expected_last) = (one(inputs, mask=mask, initial_state=state) for one in (ours, theirs))
    assert_allclose(array(found)[array(mask) > 0], array(expected)[array(mask) > 0], atol=1e-5)
    assert_allclose(list(map(array, last)), list(map(array, expected_last)), atol=1e-5)


def test_a_state_of_the_wrong_shape_is_named():
    with pytest.raises(ValueError, match=r"2 tensor\(s\), each 6 wide.*\(2, 6\)"):
        layers.AttentionLSTM(6)([normal(2, 5, 4), normal(2, 3, 7)], initial_state=[normal(2, 6)])
