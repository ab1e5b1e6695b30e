"""The decoder: an LSTM that looks at the frames before each word."""

from typing import Any

import keras
from keras import ops

from abivirnet.layers._math import Shape, Tensor, check_positive, lstm_bias, lstm_update, project
from abivirnet.layers._scan import LoopLayer, Tensors, scan

ATTENTION_KINDS = ("additive", "uniform")


@keras.saving.register_keras_serializable(package="abivirnet")
class AttentionLSTM(LoopLayer):
    """An LSTM over words that mixes a sequence of frames `w_j` into each step.

        h_0, m_0 = tanh(A mean(w)), tanh(B mean(w))
        a_tj     = softmax_j(v . tanh(W h_t-1 + U w_j + b))
        h_t, m_t = LSTM([word_t ; sum_j a_tj w_j], h_t-1, m_t-1)

    Args:
        units: Width of the state.
        attention_units: Width of the attention's hidden layer. Defaults to `units`.
        attention: `"additive"`, or `"uniform"` to average the frames.
        return_attention: Also return the weights `a`.
        return_state: Also return the last `h` and `m`.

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

    def __init__(
        self,
        units: int,
        attention_units: int | None = None,
        attention: str = "additive",
        return_attention: bool = False,
        return_state: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if attention not in ATTENTION_KINDS:
            raise ValueError(f"`attention` must be one of {ATTENTION_KINDS}. Received: attention={attention!r}")
        self.units = check_positive("units", units)
        self.attention_units = units if attention_units is None else check_positive("attention_units", attention_units)
        self.attention = attention
        self.return_attention = return_attention
        self.return_state = return_state
        self.supports_masking = True

    def build(self, input_shape: list[Shape]) -> None:
        ranks = [len(shape) if isinstance(shape, (list, tuple)) else None for shape in input_shape]
        if ranks not in ([3, 3], [4, 3]):
            raise ValueError(f"Expected `[words, frames]`, of rank 3 or 4 and of rank 3. Received: {input_shape}")
        embedding, features, gates = input_shape[0][-1], input_shape[1][-1], 4 * self.units
        self.initial_kernel = self.add_weight((features, 2 * self.units), name="initial_kernel")
        self.word_kernel = self.add_weight((embedding, gates), name="word_kernel")
        self.context_kernel = self.add_weight((features, gates), name="context_kernel")
        self.recurrent_kernel = self.add_weight((self.units, gates), name="recurrent_kernel")
        self.bias = self.add_weight((gates,), lstm_bias, name="bias")
        if self.attention == "additive":
            self.key_kernel = self.add_weight((features, self.attention_units), name="key_kernel")
            self.key_bias = self.add_weight((self.attention_units,), "zeros", name="key_bias")
            self.query_kernel = self.add_weight((self.units, self.attention_units), name="query_kernel")
            self.energy_kernel = self.add_weight((self.attention_units, 1), name="energy_kernel")

    def start(self, frames: Tensor, mask: Tensor = None) -> tuple[dict[str, Tensor], tuple[Tensor, Tensor]]:
        """The work done once per clip: what `step` needs of it, and the first state, each part `(clips, 1, units)`."""
        dtype = self.compute_dtype
        mask = ops.ones_like(frames[:, :, 0], "bool") if mask is None else ops.cast(mask, "bool")
        frames = ops.where(mask[:, :, None], ops.cast(frames, dtype), ops.zeros((), dtype))
        real = ops.cast(mask[:, None, :], "float32")  # (clips, 1, frames)
        uniform = ops.cast(real / ops.maximum(ops.sum(real, axis=-1, keepdims=True), 1.0), dtype)
        hidden, memory = ops.split(ops.tanh(project(ops.matmul(uniform, frames), self.initial_kernel)), 2, axis=-1)
        # Attention is linear in the frames, so they are projected here and only mixed inside the loop.
        clip = {"gates": project(frames, self.context_kernel), "recurrent": ops.cast(self.recurrent_kernel, dtype)}
        clip["penalty"] = (real - 1.0) * 1e9
        if self.attention == "additive":
            clip["keys"] = project(frames, self.key_kernel) + ops.cast(self.key_bias, dtype)
            clip["query"], clip["energy"] = ops.cast(self.query_kernel, dtype), ops.cast(self.energy_kernel, dtype)
        return clip, (hidden, memory)

    def word_gates(self, words: Tensor) -> Tensor:
        """The words' share of the gates, `(..., 4 * units)`."""
        return project(ops.cast(words, self.compute_dtype), self.word_kernel) + ops.cast(self.bias, self.compute_dtype)

    def step(
        self, clip: dict[str, Tensor], state: tuple[Tensor, Tensor], word_gates: Tensor
    ) -> tuple[tuple[Tensor, Tensor], Tensor]:
        """One word for each of `(clips, rows)` captions or beams. Returns the new state and the attention."""
        hidden, memory = state
        if self.attention == "additive":
            energies = self._fuse(_energies)(clip["keys"], project(hidden, clip["query"]), clip["energy"])
        else:
            energies = ops.zeros_like(hidden[:, :, :1])
        weights = ops.cast(ops.softmax(ops.cast(energies, "float32") + clip["penalty"]), self.compute_dtype)
        gates = word_gates, ops.matmul(weights, clip["gates"]), project(hidden, clip["recurrent"])
        return self._fuse(_update)(gates, memory), weights

    def call(self, inputs: list[Tensor], mask: list[Tensor] | None = None) -> Tensor:
        words, frames = inputs
        word_mask, frame_mask = mask or (None, None)
        grouped = len(words.shape) == 4
        if not grouped:
            words, word_mask = words[:, None], None if word_mask is None else word_mask[:, None]
        clip, first_state = self.start(frames, frame_mask)
        sequence = [self.word_gates(ops.transpose(words, (2, 0, 1, 3)))]  # (words, clips, captions, gates)
        if word_mask is not None:
            sequence.append(ops.transpose(ops.cast(word_mask, "bool"), (2, 0, 1))[..., None])

        def advance(state: Tensors, word: Tensors) -> tuple[Tensors, Tensors]:
            new, weights = self.step(clip, (state[0], state[1]), word[0])
            if word_mask is not None:
                new = ops.where(word[1], new[0], state[0]), ops.where(word[1], new[1], state[1])
                weights = ops.where(word[1], weights, ops.zeros_like(weights))
            return new, (new[0], weights)

        each_caption = ops.zeros((*ops.shape(words)[:2], 1), self.compute_dtype)
        (hidden, memory), (states, weights) = scan(advance, [part + each_caption for part in first_state], sequence, 2)
        states, weights = ops.transpose(states, (1, 2, 0, 3)), ops.transpose(weights, (1, 2, 0, 3))
        outputs = self._chosen(states, weights, hidden, memory)
        return outputs if grouped else keras.tree.map_structure(lambda part: part[:, 0], outputs)

    def _chosen(self, states: Any, weights: Any, hidden: Any, memory: Any) -> Any:
        extras = [weights] * self.return_attention + [hidden, memory] * self.return_state
        return [states, *extras] if extras else states

    def compute_mask(self, inputs: list[Tensor], previous_mask: list[Tensor] | None) -> Any:
        word_mask = previous_mask[0] if previous_mask else None
        return self._chosen(word_mask, word_mask, None, None)

    def compute_output_shape(self, input_shape: list[Shape]) -> Any:
        (*captions, words, _), (_, frames, _) = input_shape
        state = (*captions, self.units)
        return self._chosen((*captions, words, self.units), (*captions, words, frames), state, state)

    def get_config(self) -> dict[str, Any]:
        names = ("units", "attention_units", "attention", "return_attention", "return_state")
        return super().get_config() | {name: getattr(self, name) for name in names}


def _energies(keys: Tensor, queries: Tensor, kernel: Tensor) -> Tensor:
    """`(clips, rows, frames)`, from `(clips, frames, width)` keys and `(clips, rows, width)` queries."""
    return ops.squeeze(project(ops.tanh(keys[:, None] + queries[:, :, None]), kernel), -1)


def _update(gates: Tensors, memory: Tensor) -> tuple[Tensor, Tensor]:
    return lstm_update(gates[0] + gates[1] + gates[2], memory)
