import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

from abivirnet.layers import AttentionLSTM
from tests.support import randomize

RANDOM = np.random.default_rng(0)
WORDS, FRAMES = RANDOM.normal(size=(3, 5, 4)).astype("float32"), RANDOM.normal(size=(3, 6, 7)).astype("float32")


def by_the_equations(layer, words, frames):
    """One caption of one clip, step by step, with the context formed before it is projected."""
    w = {weight.name: weight.numpy().astype("float64") for weight in layer.weights}
    hidden, memory = np.split(np.tanh(frames.mean(0) @ w["initial_kernel"]), 2)
    states, attention = [], []
    for word in words:
        energies = np.zeros(len(frames))
        if "key_kernel" in w:
            match = np.tanh(hidden @ w["query_kernel"] + frames @ w["key_kernel"] + w["key_bias"])
            energies = match @ w["energy_kernel"][:, 0]
        weights = np.exp(energies) / np.exp(energies).sum()
        inputs = np.concatenate([word, weights @ frames, hidden])
        gates = inputs @ np.vstack([w["word_kernel"], w["context_kernel"], w["recurrent_kernel"]]) + w["bias"]
        write, forget, _, read = np.split(1 / (1 + np.exp(-gates)), 4)
        memory = forget * memory + write * np.tanh(np.split(gates, 4)[2])
        hidden = read * np.tanh(memory)
        states.append(hidden)
        attention.append(weights)
    return np.array(states), np.array(attention), hidden, memory


def make(**options):
    layer = AttentionLSTM(8, 5, return_attention=True, return_state=True, **options)
    layer([WORDS, FRAMES])
    randomize(layer)
    return layer


@pytest.mark.parametrize("attention", ["additive", "uniform"])
def test_matches_the_equations(attention):
    layer = make(attention=attention)
    outputs = layer([WORDS, FRAMES])
    for clip in range(3):
        for ours, expected in zip(outputs, by_the_equations(layer, WORDS[clip], FRAMES[clip]), strict=True):
            assert_allclose(ours[clip], expected, atol=1e-5)


def test_masked_words_and_frames_are_as_if_absent():
    layer = make()
    word_mask = np.array([[1, 1, 1, 1, 1], [1, 1, 0, 0, 0], [0, 1, 0, 1, 1]], bool)
    frame_mask = np.array([[1, 1, 1, 0, 0, 0], [1, 0, 0, 0, 0, 0], [0, 1, 1, 0, 1, 1]], bool)
    frames = np.where(frame_mask[..., None], FRAMES, np.nan)
    states, attention, hidden, memory = map(np.array, layer([WORDS, frames], mask=[word_mask, frame_mask]))
    for clip, (said, seen) in enumerate(zip(word_mask, frame_mask, strict=True)):
        expected = by_the_equations(layer, WORDS[clip, said], FRAMES[clip, seen])
        ours = states[clip, said], attention[clip, said][:, seen], hidden[clip], memory[clip]
        for part, value in zip(ours, expected, strict=True):
            assert_allclose(part, value, atol=1e-5)
        assert not attention[clip][:, ~seen].any() and not attention[clip, ~said].any()


def test_masks_arrive_from_embedding_and_masking_layers():
    ids, frames = keras.Input((None,), dtype="int32"), keras.Input((None, 7))
    embedding, layer = keras.layers.Embedding(9, 4, mask_zero=True), AttentionLSTM(8, return_state=True)
    model = keras.Model([ids, frames], layer([embedding(ids), keras.layers.Masking()(frames)])[1])
    padded = model([np.array([[3, 4, 0, 0]]), np.pad(FRAMES[:1], ((0, 0), (0, 3), (0, 0)))])
    assert_allclose(padded, model([np.array([[3, 4]]), FRAMES[:1]]), atol=1e-6)


def test_captions_that_share_a_clip_equal_separate_ones():
    layer, grouped = make(), RANDOM.normal(size=(3, 2, 5, 4)).astype("float32")
    together = layer([grouped, FRAMES])
    for caption in range(2):
        for ours, alone in zip(together, layer([grouped[:, caption], FRAMES]), strict=True):
            assert_allclose(ours[:, caption], alone, atol=1e-5)


def test_attention_moves_from_word_to_word():
    attention = np.array(make()([WORDS, FRAMES])[1])
    assert np.abs(np.diff(attention, axis=1)).max(axis=-1).min() > 1e-3


def test_bad_arguments_are_quoted():
    with pytest.raises(ValueError, match="units=0"):
        AttentionLSTM(0)
    with pytest.raises(ValueError, match="attention='cosine'"):
        AttentionLSTM(4, attention="cosine")
    with pytest.raises(ValueError, match=r"Expected `\[words, frames\]`"):
        AttentionLSTM(4)(WORDS)
