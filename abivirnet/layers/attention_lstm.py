"""The decoder: a cell that looks at the frames before each word."""

import keras

from abivirnet.layers._cells import GRU, LSTM
from abivirnet.layers._decoder import AttentionDecoder


@keras.saving.register_keras_serializable(package="abivirnet")
class AttentionLSTM(AttentionDecoder):
    """An LSTM over words that mixes a sequence of frames `w_j` into each step.

        h_0, m_0 = tanh(A mean(w)), tanh(B mean(w))
        a_tj     = softmax_j(v . tanh(W h_t-1 + U w_j + b))
        h_t, m_t = LSTM([word_t ; sum_j a_tj w_j], h_t-1, m_t-1)

    Args:
        units: Width of the state.
        attention_units: Width of `W h` and `U w`. Defaults to `units`.
        attention: `"additive"`, as above; `"dot"`, `W h . U w`; `"scaled_dot"`, that over the root of
            `attention_units`; or `"uniform"`, to average the frames.
        return_attention: Also return the weights `a`.
        return_state: Also return the last `h` and `m`.
        context_gate: Scale the context that the cell reads by `sigmoid(g . h_t-1 + c)`. The returned weights
            still sum to 1.
        **kwargs: As in `keras.layers.LSTM`: `kernel_initializer`, `recurrent_initializer`, `bias_initializer`, the
            three regularizers of those names, `dropout` (of words and frames), `recurrent_dropout` and `seed`.

    Call arguments:
        inputs: `[words, frames]`. Frames are `(clips, frames, features)`. Words are `(clips, words, embedding)`,
            or `(clips, captions, words, embedding)` to share the work on a clip among its captions.
        mask: `[word_mask, frame_mask]`, either of which may be None. A masked frame gets no weight. A masked word
            leaves the state as it was, and its weights are zero.

    Returns:
        A state per word, `(..., words, units)`. Then, where asked for, the weights `(..., words, frames)`, and
        `h` and `m`, each `(..., units)`.

    Example:
        >>> words, frames = keras.ops.ones((2, 7, 16)), keras.ops.ones((2, 26, 32))
        >>> states, weights = AttentionLSTM(64, return_attention=True)([words, frames])
        >>> tuple(states.shape), tuple(weights.shape)
        ((2, 7, 64), (2, 7, 26))
    """

    _cell = LSTM


@keras.saving.register_keras_serializable(package="abivirnet")
class AttentionGRU(AttentionDecoder):
    """`AttentionLSTM` with a GRU, whose state is `h` alone. The reset gate comes after the product, as in Keras."""

    _cell = GRU
