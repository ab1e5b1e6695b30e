"""The decoder: an LSTM that looks at the frames before each word. Its cell's own equations are in `cells.py`."""

from typing import Any

import keras
from keras import ops

from abivirnet.base.ops import Shape, Tensor, Tensors, project, weighted_sum
from abivirnet.layers.base import check_positive
from abivirnet.layers.cells import LSTM
from abivirnet.layers.recurrent import RecurrentLayer, scan

Projections = dict[str, Tensor]  # what is computed, or cast, once for a clip

_ATTENTIONS = ("additive", "dot", "scaled_dot", "uniform")


@keras.saving.register_keras_serializable(package="abivirnet")
class AttentionLSTM(RecurrentLayer):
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
        gate_attention: The returned weights are scaled by that gate too, so a `DeepOutput` reads the gated context.
        initial_state_bias: Add a learned bias inside the tanh of `h_0` and of `m_0`.
        initial_state_noise: The standard deviation of the noise that training adds to `h_0` and `m_0`.
        normalize_initial_state: Then pass each through a `keras.layers.LayerNormalization`.
        **kwargs: As in `keras.layers.LSTM`: `kernel_initializer`, `recurrent_initializer`, `bias_initializer`, the
            three regularizers of those names, `dropout` (of words and frames), `recurrent_dropout` and `seed`.

    Call arguments:
        inputs: `[words, frames]`. Frames are `(clips, frames, features)`. Words are `(clips, words, embedding)`,
            or `(clips, captions, words, embedding)` to share the work on a clip among its captions.
        mask: `[word_mask, frame_mask]`, either of which may be None. A masked frame gets no weight. A masked word
            leaves the state as it was, and its weights are zero.
        initial_state: `[h, m]` as `return_state` gives them, in place of `h_0` and `m_0`. Words that are fed in two
            calls then give what one call gives.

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
    _arguments = (
        "units",
        "attention_units",
        "attention",
        "return_attention",
        "return_state",
        "context_gate",
        "initial_state_bias",
        "gate_attention",
        "initial_state_noise",
        "normalize_initial_state",
    )

    def __init__(
        self,
        units: int,
        attention_units: int | None = None,
        attention: str = "additive",
        return_attention: bool = False,
        return_state: bool = False,
        context_gate: bool = False,
        initial_state_bias: bool = False,
        gate_attention: bool = False,
        initial_state_noise: float = 0.0,
        normalize_initial_state: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if attention not in _ATTENTIONS:
            raise ValueError(f"`attention` must be one of {_ATTENTIONS}. Received: attention={attention!r}")
        self.units = check_positive("units", units)
        self.attention_units = units if attention_units is None else check_positive("attention_units", attention_units)
        self.attention = attention
        self.return_attention = return_attention
        self.return_state = return_state
        self.context_gate = context_gate
        self.initial_state_bias = initial_state_bias
        self.gate_attention = gate_attention
        self.initial_state_noise = initial_state_noise
        self.normalize_initial_state = normalize_initial_state
        if initial_state_noise:
            self.noise = keras.layers.GaussianNoise(initial_state_noise, self.seed, dtype=self.dtype_policy)
        if normalize_initial_state:
            parts = range(self._cell.states)
            self.normalizations = [keras.layers.LayerNormalization(dtype=self.dtype_policy) for _ in parts]

    def build(self, input_shape: list[Any]) -> None:
        if [len(shape) if isinstance(shape, (list, tuple)) else None for shape in input_shape] not in ([3, 3], [4, 3]):
            raise ValueError(f"Expected `[words, frames]`, of rank 3 or 4 and of rank 3. Received: {input_shape}")
        (*_, embedding), (*_, features) = input_shape
        gates = len(self._cell.gate_biases) * self.units
        # Saved models hold the weights in this order.
        self.initial_kernel = self.add_kernel("initial_kernel", (features, self._cell.states * self.units))  # A, B
        self.word_kernel = self.add_kernel("word_kernel", (embedding, gates))
        self.context_kernel = self.add_kernel("context_kernel", (features, gates))
        self.recurrent_kernel = self.add_recurrent_kernel("recurrent_kernel", (self.units, gates))
        self.bias = self.add_bias("bias", (gates,), self._cell.gate_biases)
        if self.attention != "uniform":
            self.key_kernel = self.add_kernel("key_kernel", (features, self.attention_units))  # U
            if self.attention == "additive":
                self.key_bias = self.add_bias("key_bias", (self.attention_units,))  # b
            self.query_kernel = self.add_kernel("query_kernel", (self.units, self.attention_units))  # W
            if self.attention == "additive":
                self.energy_kernel = self.add_kernel("energy_kernel", (self.attention_units, 1))  # v
        if self.context_gate:
            self.gate_kernel = self.add_kernel("gate_kernel", (self.units, 1))  # g
            self.gate_bias = self.add_bias("gate_bias", (1,))  # c
        if self.initial_state_bias:
            self.initial_bias = self.add_bias("initial_bias", (self._cell.states * self.units,))
        if self.normalize_initial_state:
            for normalization in self.normalizations:
                normalization.build((None, 1, self.units))

    def start(self, frames: Tensor, mask: Tensor = None, training: bool | None = False) -> tuple[Projections, Tensors]:
        """Projects each clip's frames for `step`. Returns them and the initial state, of `(clips, 1, units)` parts."""
        dtype = self.compute_dtype
        mask = ops.ones_like(frames[:, :, 0], "bool") if mask is None else ops.cast(mask, "bool")
        frames = ops.where(mask[:, :, None], ops.cast(frames, dtype), ops.zeros((), dtype))
        real = ops.cast(mask[:, None, :], "float32")  # (clips, 1, frames)

        # h_0, m_0 = tanh(A mean(w)), tanh(B mean(w))
        uniform = ops.cast(real / ops.maximum(ops.sum(real, axis=-1, keepdims=True), 1.0), dtype)
        state = project(ops.matmul(uniform, frames), self.initial_kernel)
        if self.initial_state_bias:
            state += ops.cast(self.initial_bias, dtype)
        state = ops.tanh(state)
        if self.initial_state_noise:
            state = self.noise(state, training=training)
        parts = ops.split(state, self._cell.states, axis=-1)
        if self.normalize_initial_state:
            parts = [normalization(part) for normalization, part in zip(self.normalizations, parts, strict=True)]

        # The context is linear in the frames, so they are projected here and only mixed inside the loop.
        clip = {
            "gates": project(frames, self.context_kernel),
            "recurrent": ops.cast(self.recurrent_kernel, dtype),
            "padding": (real - 1.0) * 1e9,  # added to the energies, so that a masked frame gets no weight
        }
        if self.attention != "uniform":
            clip["keys"] = project(frames, self.key_kernel)  # U w_j
            clip["query"] = ops.cast(self.query_kernel, dtype)
        if self.attention == "additive":
            clip["keys"] += ops.cast(self.key_bias, dtype)
            clip["energy"] = ops.cast(self.energy_kernel, dtype)
        if self.attention == "scaled_dot":
            clip["keys"] *= self.attention_units**-0.5
        return clip, tuple(parts)

    def word_gates(self, words: Tensor) -> Tensor:
        """Projects embedded words to their contribution to the gates, for `step`."""
        return project(ops.cast(words, self.compute_dtype), self.word_kernel) + ops.cast(self.bias, self.compute_dtype)

    def step(self, clip: Projections, state: Tensors, word_gates: Tensor) -> tuple[Tensors, Tensor]:
        """Advances `(clips, rows)` captions or beams by one word. Returns the new state and the attention."""
        context_gates, weights = self._attend(clip, state[0])
        return self._advance(clip, state, clip["recurrent"], word_gates, context_gates), weights

    def _energies(self, clip: Projections, hidden: Tensor) -> Tensor:
        """`(clips, rows, frames)`, or what broadcasts to it, from `(clips, rows, units)` states."""
        if self.attention == "uniform":
            return ops.zeros_like(hidden[:, :, :1])
        queries = project(hidden, clip["query"])  # W h_t-1
        if self.attention == "additive":
            return self._fuse(_additive_energies)(clip["keys"], queries, clip["energy"])
        return ops.matmul(queries, ops.transpose(clip["keys"], (0, 2, 1)))

    def _attend(self, clip: Projections, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """`a_t = softmax(energies)`, and `z_t = sum_j a_tj w_j`. Returns the gates' share of `z_t`, and `a_t`."""
        energies = ops.cast(self._energies(clip, hidden), "float32") + clip["padding"]
        is_picture = energies.shape[-1] == 1  # Keras warns of a softmax over one value
        weights = shares = ops.cast(0 * energies + 1 if is_picture else ops.softmax(energies), self.compute_dtype)
        if self.context_gate:
            shares = weights * ops.sigmoid(project(hidden, self.gate_kernel) + ops.cast(self.gate_bias, hidden.dtype))
        return ops.matmul(shares, clip["gates"]), shares if self.gate_attention else weights

    def ungated(self, attention: Tensor) -> Tensor:
        """The returned weights as they were before any gate, in float32."""
        attention = ops.cast(attention, "float32")
        if self.gate_attention:
            attention /= ops.maximum(ops.sum(attention, axis=-1, keepdims=True), 1e-12)
        return attention

    def _advance(self, clip: Projections, state: Tensors, kernel: Tensor, *from_inputs: Tensor) -> Tensors:
        """`h_t, m_t = LSTM(inputs, h_t-1, m_t-1)`, given each input's share of the gates."""
        hidden = state[0] * clip["state_scale"] if "state_scale" in clip else state[0]
        return self._fuse(self._cell.update)(from_inputs, project(hidden, kernel), tuple(state))

    def call(
        self,
        inputs: list[Tensor],
        mask: list[Tensor] | None = None,
        training: bool | None = None,
        initial_state: Tensors | None = None,
        inputs_mask: list[Tensor] | None = None,  # Keras's name for `mask` where it finds several tensor arguments
    ) -> Tensor:
        words, frames = inputs
        word_mask, frame_mask = mask or inputs_mask or (None, None)
        grouped = len(words.shape) == 4
        if not grouped:
            words = words[:, None]
            word_mask = None if word_mask is None else word_mask[:, None]
        clip, state = self.start(self._dropped(frames, training, time_axis=1), frame_mask, training)
        if initial_state is not None:
            state = [part if grouped else part[:, None] for part in self._given_state(initial_state, self._cell.states)]
        words = ops.transpose(self._dropped(words, training, time_axis=2), (2, 0, 1, 3))  # (words, clips, captions, _)
        sequence = [self.word_gates(words)]
        if word_mask is not None:
            sequence.append(ops.transpose(ops.cast(word_mask, "bool"), (2, 0, 1))[..., None])
        state = [part + ops.zeros((*ops.shape(words)[1:3], 1), self.compute_dtype) for part in state]  # each caption's
        if (scale := self._state_scale(state[0], training)) is not None:
            clip["state_scale"] = scale

        def advance(state: Tensors, word: Tensors) -> tuple[Tensors, Tensors]:
            new, weights = self.step(clip, state, word[0])
            if word_mask is not None:
                new = tuple(ops.where(word[1], after, before) for after, before in zip(new, state, strict=True))
                weights = ops.where(word[1], weights, ops.zeros_like(weights))
            return new, (new[0], weights)

        state, (states, weights) = scan(advance, state, sequence, 2)
        outputs = self._asked_for(ops.transpose(states, (1, 2, 0, 3)), ops.transpose(weights, (1, 2, 0, 3)), state)
        return outputs if grouped else keras.tree.map_structure(lambda part: part[:, 0], outputs)

    def _asked_for(self, states: Any, weights: Any, last_state: Tensors) -> Any:
        outputs = [states]
        if self.return_attention:
            outputs.append(weights)
        if self.return_state:
            outputs.extend(last_state)
        return outputs if len(outputs) > 1 else states

    def compute_mask(self, inputs: list[Tensor], previous_mask: list[Tensor] | None) -> Any:
        word_mask = previous_mask[0] if previous_mask else None
        return self._asked_for(word_mask, word_mask, [None] * self._cell.states)

    def compute_output_shape(self, input_shape: list[Shape]) -> Any:
        (*captions, words, _), (_, frames, _) = input_shape
        last_state = [(*captions, self.units)] * self._cell.states
        return self._asked_for((*captions, words, self.units), (*captions, words, frames), last_state)


def _additive_energies(keys: Tensor, queries: Tensor, energy_kernel: Tensor) -> Tensor:
    """`v . tanh(W h_t-1 + U w_j + b)`, for each row and frame."""
    return weighted_sum(ops.tanh(keys[:, None] + queries[:, :, None]), energy_kernel)
