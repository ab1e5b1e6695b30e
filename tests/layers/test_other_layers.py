import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

from abivirnet.layers import AttentionPenalty, DeepOutput, FeatureNormalization, SequenceLSTM, WordLogits
from tests.support import array, randomize

RANDOM = np.random.default_rng(0)


@pytest.mark.filterwarnings("ignore:Layer .* was passed an input with a mask")  # Keras's own LSTM
def test_sequence_lstm_equals_keras_bidirectional():
    inputs, mask = RANDOM.normal(size=(3, 6, 4)).astype("float32"), np.arange(6) < np.array([[6], [3], [1]])
    ours = SequenceLSTM(5, bidirectional=True)
    theirs = keras.layers.Bidirectional(keras.layers.LSTM(5, return_sequences=True))
    ours(inputs), theirs(inputs)
    randomize(ours)
    kernel, recurrent, bias = ours.get_weights()
    theirs.set_weights([part for side in zip(np.hsplit(kernel, 2), recurrent, bias, strict=True) for part in side])
    assert_allclose(
        array(ours(inputs, mask=mask)), array(theirs(inputs, mask=keras.ops.convert_to_tensor(mask))), atol=1e-5
    )


@pytest.mark.parametrize("use_context", [True, False])
def test_deep_output_matches_its_equation(use_context):
    shapes = (2, 3, 4, 5), (2, 3, 4, 6), (2, 3, 4, 7), (2, 7, 8)
    inputs = states, words, attention, frames = [RANDOM.normal(size=shape).astype("float32") for shape in shapes]
    layer = DeepOutput(9, use_context)
    layer(inputs)
    randomize(layer)
    total = states @ layer.state_kernel.numpy() + words @ layer.word_kernel.numpy() + layer.bias.numpy()
    if use_context:
        total += np.einsum("bkwf,bfd->bkwd", attention, frames) @ layer.context_kernel.numpy()
    assert_allclose(array(layer(inputs)), np.tanh(total), atol=1e-5)


def test_normalization_puts_streams_of_any_scale_on_one():
    frames = np.hstack([RANDOM.normal(3, 1, (200, 4)) * 1000, RANDOM.normal(0, 1, (200, 6)) / 1000])
    layer = FeatureNormalization([4, 6])
    layer.adapt(np.split(frames, 10))
    normalized = array(layer(frames))
    assert_allclose(normalized.mean(0), 0, atol=1e-4)
    assert_allclose([normalized[:, :4].var(), normalized[:, 4:].var()], 1, atol=1e-3)
    assert_allclose(array(layer(frames * 7)), normalized, atol=1e-4)


def test_the_penalty_counts_real_words_frames_and_captions_only():
    attention, words, frames = RANDOM.random((2, 2, 4, 3)), np.array([[4, 2], [1, 0]]), np.array([3, 2])
    each = [
        ((1 - attention[clip, caption, : words[clip, caption], : frames[clip]].sum(axis=0)) ** 2).sum()
        for clip, caption in zip(*words.nonzero(), strict=True)
    ]
    layer, masks = AttentionPenalty(0.3), [np.arange(4) < words[..., None], np.arange(3) < frames[:, None]]
    layer([attention, np.ones((2, 3, 5))], mask=masks)
    assert array(layer.losses[0]) == pytest.approx(0.3 * np.mean(each))


def test_tied_embeddings_are_one_table_after_reloading():
    words, embedding = keras.Input((None,), dtype="int32"), keras.layers.Embedding(9, 4)
    keras.Model(words, WordLogits(9, tied_to=embedding)(embedding(words))).save("tied.keras")
    model, table = keras.models.load_model("tied.keras"), embedding.embeddings.numpy()
    assert model.count_params() == 9 * 4 + 9
    assert_allclose(array(model(np.arange(9)[None]))[0], table @ table.T, atol=1e-6)
    with pytest.raises(ValueError, match=r"needs a table of \(9, 5\)"):
        WordLogits(9, tied_to=embedding)(np.ones((1, 5)))
