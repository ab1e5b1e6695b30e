import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

from abivirnet.layers import AttentionGRU, AttentionLSTM, ConditionalGRU, ConditionalLSTM
from tests.support import array, randomize

RANDOM = np.random.default_rng(0)
WORDS, FRAMES = RANDOM.normal(size=(3, 5, 4)).astype("float32"), RANDOM.normal(size=(3, 6, 7)).astype("float32")


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def lstm(from_inputs, state, kernel):
    write, forget, candidate, read = np.split(from_inputs + state[0] @ kernel, 4)
    memory = sigmoid(forget) * state[1] + sigmoid(write) * np.tanh(candidate)
    return sigmoid(read) * np.tanh(memory), memory


def gru(from_inputs, state, kernel):
    """Keras's own cell, with the identity for its input kernel."""
    cell = keras.layers.GRUCell(len(state[0]), use_bias=False)
    cell.build((1, len(from_inputs)))
    cell.set_weights([np.eye(len(from_inputs)), kernel])
    inputs, hidden = (keras.ops.convert_to_tensor(part[None], "float32") for part in (from_inputs, state[0]))
    return (array(cell(inputs, [hidden])[0])[0],)


def by_the_equations(layer, words, frames):
    """One caption of one clip, step by step, with the context formed before it is projected."""
    w, name = {weight.name: weight.numpy().astype("float64") for weight in layer.weights}, type(layer).__name__
    cell, is_conditional = lstm if name.endswith("LSTM") else gru, name.startswith("Conditional")
    first = frames.mean(0) @ w["initial_kernel"] + (w["initial_bias"] if layer.initial_state_bias else 0)
    state, states, attention = np.tanh(first).reshape(-1, layer.units), [], []
    for word in words:
        from_word, energies = word @ w["word_kernel"] + w["bias"], np.zeros(len(frames))
        if is_conditional:
            state = cell(from_word, state, w["recurrent_kernel"])
        if layer.attention != "uniform":
            query, keys = state[0] @ w["query_kernel"], frames @ w["key_kernel"]
            energies = keys @ query / (np.sqrt(len(query)) if layer.attention == "scaled_dot" else 1)
        if layer.attention == "additive":
            energies = np.tanh(query + keys + w["key_bias"]) @ w["energy_kernel"][:, 0]
        weights = np.exp(energies) / np.exp(energies).sum()
        gate = sigmoid(state[0] @ w["gate_kernel"] + w["gate_bias"]) if layer.context_gate else 1
        from_context = (gate * (weights @ frames)) @ w["context_kernel"]
        if is_conditional:
            state = cell(from_context + w["second_bias"], state, w["second_kernel"])
        else:
            state = cell(from_word + from_context, state, w["recurrent_kernel"])
        states.append(state[0])
        attention.append(weights)
    return np.array(states), np.array(attention), *state


def make(kind=AttentionLSTM, **options):
    layer = kind(8, 5, return_attention=True, return_state=True, **options)
    layer([WORDS, FRAMES])
    randomize(layer)
    return lambda *inputs, **options: list(map(array, layer(*inputs, **options))), layer


@pytest.mark.parametrize("kind", [AttentionLSTM, AttentionGRU, ConditionalLSTM, ConditionalGRU])
@pytest.mark.parametrize(("attention", "gate"), [("additive", 0), ("uniform", 1), ("dot", 0), ("scaled_dot", 1)])
def test_matches_the_equations(kind, attention, gate):
    run, layer = make(kind, attention=attention, context_gate=bool(gate), initial_state_bias="dot" in attention)
    for ours, expected in zip(run([WORDS, FRAMES]), by_the_equations(layer, WORDS[1], FRAMES[1]), strict=True):
        assert_allclose(ours[1], expected, atol=1e-5)


def test_masked_words_and_frames_are_as_if_absent():
    run, layer = make()
    word_mask = np.array([[1, 1, 1, 1, 1], [1, 1, 0, 0, 0], [0, 1, 0, 1, 1]], bool)
    frame_mask = np.array([[1, 1, 1, 0, 0, 0], [1, 0, 0, 0, 0, 0], [0, 1, 1, 0, 1, 1]], bool)
    frames = np.where(frame_mask[..., None], FRAMES, np.nan)
    states, attention, hidden, memory = run([WORDS, frames], mask=[word_mask, frame_mask])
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
    assert_allclose(array(padded), array(model([np.array([[3, 4]]), FRAMES[:1]])), atol=1e-6)


def test_captions_that_share_a_clip_equal_separate_ones():
    (run, _), grouped = make(), RANDOM.normal(size=(3, 2, 5, 4)).astype("float32")
    together = run([grouped, FRAMES])
    for caption in range(2):
        for ours, alone in zip(together, run([grouped[:, caption], FRAMES]), strict=True):
            assert_allclose(ours[:, caption], alone, atol=1e-5)


def test_attention_moves_from_word_to_word():
    attention = make()[0]([WORDS, FRAMES])[1]
    assert np.abs(np.diff(attention, axis=1)).max(axis=-1).min() > 1e-3


def test_bad_arguments_are_quoted():
    with pytest.raises(ValueError, match="units=0"):
        AttentionLSTM(0)
    with pytest.raises(ValueError, match="attention='cosine'"):
        AttentionLSTM(4, attention="cosine")
    with pytest.raises(ValueError, match=r"Expected `\[words, frames\]`"):
        AttentionLSTM(4)(WORDS)
