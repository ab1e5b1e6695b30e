"""What the decoders share: the weights, the work done once for a clip, and the loop over words."""

from typing import Any

import keras
from keras import ops

from abivirnet.layers._attention import ATTENTIONS, ContextGate, Projections
from abivirnet.layers._cells import Cell
from abivirnet.layers._math import Shape, Tensor, Tensors, check_positive, project
from abivirnet.layers._scan import LoopLayer, scan


class AttentionDecoder(LoopLayer):
    """A subclass names its cell, and may wire `step` another way. `AttentionLSTM` documents the arguments."""

    _cell: Cell

    def __init__(
        self,
        units: int,
        attention_units: int | None = None,
        attention: str = "additive",
        return_attention: bool = False,
        return_state: bool = False,
        context_gate: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if attention not in ATTENTIONS:
            raise ValueError(f"`attention` must be one of {tuple(ATTENTIONS)}. Received: attention={attention!r}")
        self.units = check_positive("units", units)
        self.attention_units = units if attention_units is None else check_positive("attention_units", attention_units)
        self.attention, self.context_gate = attention, context_gate
        self.return_attention, self.return_state = return_attention, return_state

    def build(self, input_shape: list[Any]) -> None:
        ranks = [len(shape) if isinstance(shape, (list, tuple)) else None for shape in input_shape]
        if ranks not in ([3, 3], [4, 3]):
            raise ValueError(f"Expected `[words, frames]`, of rank 3 or 4 and of rank 3. Received: {input_shape}")
        embedding, features, gates = input_shape[0][-1], input_shape[1][-1], len(self._cell.gate_biases) * self.units
        # Saved models hold the weights in this order.
        self.initial_kernel = self.add_kernel("initial_kernel", (features, self._cell.states * self.units))
        self.word_kernel = self.add_kernel("word_kernel", (embedding, gates))
        self.context_kernel = self.add_kernel("context_kernel", (features, gates))
        self.recurrent_kernel = self.add_recurrent_kernel("recurrent_kernel", (self.units, gates))
        self.bias = self.add_bias("bias", (gates,), self._cell.gate_biases)
        self._attention = ATTENTIONS[self.attention](self, features, self.units, self.attention_units)
        self._gate = ContextGate(self, self.units) if self.context_gate else None

    def start(self, frames: Tensor, mask: Tensor = None) -> tuple[Projections, Tensors]:
        """The work done once per clip: what `step` needs of it, and the first state, each part `(clips, 1, units)`."""
        dtype = self.compute_dtype
        mask = ops.ones_like(frames[:, :, 0], "bool") if mask is None else ops.cast(mask, "bool")
        frames = ops.where(mask[:, :, None], ops.cast(frames, dtype), ops.zeros((), dtype))
        real = ops.cast(mask[:, None, :], "float32")  # (clips, 1, frames)
        uniform = ops.cast(real / ops.maximum(ops.sum(real, axis=-1, keepdims=True), 1.0), dtype)
        state = ops.tanh(project(ops.matmul(uniform, frames), self.initial_kernel))
        # Attention is linear in the frames, so they are projected here and only mixed inside the loop.
        clip = {"gates": project(frames, self.context_kernel), "recurrent": ops.cast(self.recurrent_kernel, dtype)}
        clip |= {"penalty": (real - 1.0) * 1e9, **self._attention.start(frames)}
        return clip, tuple(ops.split(state, self._cell.states, axis=-1))

    def word_gates(self, words: Tensor) -> Tensor:
        """The words' share of the gates."""
        return project(ops.cast(words, self.compute_dtype), self.word_kernel) + ops.cast(self.bias, self.compute_dtype)

    def step(self, clip: Projections, state: Tensors, word_gates: Tensor) -> tuple[Tensors, Tensor]:
        """One word for each of `(clips, rows)` captions or beams. Returns the new state and the attention."""
        context_gates, weights = self._attend(clip, state[0])
        return self._advance(clip, state, clip["recurrent"], word_gates, context_gates), weights

    def _attend(self, clip: Projections, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """The context's share of the gates, and the weights that mixed it."""
        energies = self._attention.energies(clip, hidden, self._fuse)
        weights = ops.cast(ops.softmax(ops.cast(energies, "float32") + clip["penalty"]), self.compute_dtype)
        return ops.matmul(weights * self._gate(hidden) if self._gate else weights, clip["gates"]), weights

    def _advance(self, clip: Projections, state: Tensors, kernel: Tensor, *from_inputs: Tensor) -> Tensors:
        hidden = state[0] * clip["state_scale"] if "state_scale" in clip else state[0]
        return self._fuse(self._cell.update)(from_inputs, project(hidden, kernel), tuple(state))

    def call(self, inputs: list[Tensor], mask: list[Tensor] | None = None, training: bool | None = None) -> Tensor:
        words, frames = inputs
        word_mask, frame_mask = mask or (None, None)
        grouped = len(words.shape) == 4
        if not grouped:
            words, word_mask = words[:, None], None if word_mask is None else word_mask[:, None]
        clip, state = self.start(self._dropped(frames, training, time_axis=1), frame_mask)
        words = ops.transpose(self._dropped(words, training, time_axis=2), (2, 0, 1, 3))  # (words, clips, captions, _)
        sequence = [self.word_gates(words)]
        if word_mask is not None:
            sequence.append(ops.transpose(ops.cast(word_mask, "bool"), (2, 0, 1))[..., None])
        state = [part + ops.zeros((*ops.shape(words)[1:3], 1), self.compute_dtype) for part in state]
        if (scale := self._state_scale(state[0], training)) is not None:
            clip["state_scale"] = scale

        def advance(state: Tensors, word: Tensors) -> tuple[Tensors, Tensors]:
            new, weights = self.step(clip, state, word[0])
            if word_mask is not None:
                new = tuple(ops.where(word[1], after, before) for after, before in zip(new, state, strict=True))
                weights = ops.where(word[1], weights, ops.zeros_like(weights))
            return new, (new[0], weights)

        state, (states, weights) = scan(advance, state, sequence, 2)
        outputs = self._chosen(ops.transpose(states, (1, 2, 0, 3)), ops.transpose(weights, (1, 2, 0, 3)), state)
        return outputs if grouped else keras.tree.map_structure(lambda part: part[:, 0], outputs)

    def _chosen(self, states: Any, weights: Any, last_state: Tensors) -> Any:
        extras = [weights] * self.return_attention + list(last_state) * self.return_state
        return [states, *extras] if extras else states

    def compute_mask(self, inputs: list[Tensor], previous_mask: list[Tensor] | None) -> Any:
        word_mask = previous_mask[0] if previous_mask else None
        return self._chosen(word_mask, word_mask, [None] * self._cell.states)

    def compute_output_shape(self, input_shape: list[Shape]) -> Any:
        (*captions, words, _), (_, frames, _) = input_shape
        last_state = [(*captions, self.units)] * self._cell.states
        return self._chosen((*captions, words, self.units), (*captions, words, frames), last_state)

    def get_config(self) -> dict[str, Any]:
        names = ("units", "attention_units", "attention", "return_attention", "return_state", "context_gate")
        return super().get_config() | self._arguments(*names)
