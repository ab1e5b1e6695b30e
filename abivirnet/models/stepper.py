"""Runs a network one word at a time, through the same layer steps that training loops over."""

from typing import Any

import keras
import numpy as np
from keras import ops

from abivirnet.base.backend import compile_function, needs_fixed_shapes, numpy_view
from abivirnet.base.ops import Tensor, log_softmax
from abivirnet.layers.recurrent import fuse_loops
from abivirnet.models.network import NORMALIZED, OUTPUT_LAYER, encoder_of
from abivirnet.search import PAD

# Fusing costs a short compilation for each shape of batch, which a small model does not earn back.
_WEIGHTS_WORTH_FUSING = 20_000_000
_WORD_BLOCK = 16  # oneDNN builds a kernel for each number of rows, and that for one row rounds differently


class Steps:
    """A network's work for each clip, and for each word, on tensors."""

    def __init__(self, network: keras.Model) -> None:
        self._encoder = encoder_of(network)
        self._embedding, self._output, self._logits = map(network.get_layer, ("embedding", "deep_output", "logits"))
        self._decoder, *self._upper = (layer for layer in network.layers if layer.name.startswith("decoder_"))
        self._grounding = next((layer for layer in network.layers if layer.name == "grounding"), None)
        self._coverage = next((layer for layer in network.layers if layer.name == "coverage"), None)
        self._further = [layer for layer in network.layers if layer.name.startswith(OUTPUT_LAYER) and layer.weights]
        self._normalizations = {layer.name: layer for layer in network.layers if layer.name.startswith(NORMALIZED)}

    def _normalized(self, name: str, inputs: Tensor) -> Tensor:
        layer = self._normalizations.get(NORMALIZED + name)
        if layer is None:
            return inputs
        as_built = ops.reshape(inputs, (-1, 1, 1, inputs.shape[-1]))  # the layer remembers its axis by number
        return ops.reshape(layer(as_built), (-1, *ops.shape(inputs)[1:]))

    def encode(self, frames: Tensor, mask: Tensor) -> Tensor:
        return self._encoder({"frames": frames, "frame_mask": mask}, training=False)

    def start(self, values: Tensor, mask: Tensor) -> tuple[Any, list[Any]]:
        """From the encoded frames to what `advance` needs of the clips, and each layer's first state."""
        clip, first = self._decoder.start(values, mask)
        zeros = ops.zeros_like(first[0])
        # Without dropout, the values begin with the very features that the grounding sees.
        grounded: Tensor = (
            self._grounding.start(values[:, :, : self._grounding.basis.shape[0]]) if self._grounding else ()
        )
        states = [first] + [(zeros, zeros)] * len(self._upper)
        if self._coverage:
            states.append((ops.zeros_like(grounded[:, :1]),))  # nothing is said yet
        return (clip, self._output.start(values), grounded), states

    def embed(self, words: Tensor) -> list[Tensor]:
        """The words' embeddings, their share of the gates, and their vectors for any coverage."""
        embedded = self._normalized("words", self._embedding(words))
        parts = [embedded, self._decoder.word_gates(embedded)]
        if self._coverage:
            parts.append(self._coverage.embed(words))
        return parts

    def advance(
        self, clip: Any, states: list[Any], embedded: Tensor, gates: Tensor, vectors: Tensor = None
    ) -> tuple[Tensor, Tensor, Any]:
        """The next word's log-probabilities, the attention, and the new states."""
        for_decoder, for_output, for_grounding = clip
        state, attention = self._decoder.step(for_decoder, states[0], gates)
        new_states = [state]
        for layer, state in zip(self._upper, states[1:], strict=False):
            new_states.append(layer.step(state, new_states[-1][0]))
        top = self._normalized("states", new_states[-1][0])
        readout = self._normalized("readout", self._output.step(for_output, top, embedded, attention))
        for layer in self._further:
            readout = self._normalized(layer.name, layer(readout))
        if self._grounding:
            seen = self._grounding.step(for_grounding, top, attention)
            if self._coverage:
                said = states[-1][0] + vectors
                seen -= said
                new_states.append((said,))
            readout = ops.concatenate([readout, seen], -1)
        return log_softmax(self._logits(readout)), self._decoder.ungated(attention), new_states


class Stepper:
    """The search interface (`abivirnet.search.Decoder`) over a network's current weights."""

    def __init__(self, network: keras.Model, jit: bool = False) -> None:
        self._steps = Steps(network)
        self._fixed = needs_fixed_shapes(jit)
        if not self._fixed and network.count_params() > _WEIGHTS_WORTH_FUSING:
            fuse_loops(network)
        self._compiled_start = compile_function(self._start, network.variables, jit, free_axes=2)
        self._compiled_step = compile_function(self._step, network.variables, jit, free_axes=2)

    def start(self, frames: np.ndarray, mask: np.ndarray) -> Any:
        if self._fixed:  # each shape costs a compilation, so the clips are padded to a power of two
            padded = np.arange(1 << (len(frames) - 1).bit_length()) % len(frames)
            frames, mask = np.asarray(frames)[padded], np.asarray(mask)[padded]
        return self._compiled_start(np.asarray(frames, "float32"), np.asarray(mask, bool))

    def step(self, state: Any, words: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray, Any]:
        clip, layer_states = state
        wanted = tuple(map(slice, words.shape))
        if self._fixed:
            layer_states, words, parents = _in_few_shapes(layer_states, words, parents)
            distinct, places = words.ravel(), np.arange(words.size)
        else:  # beams mostly end on the same few words, and each needs projecting only once
            distinct, places = np.unique(words, return_inverse=True)
        distinct = np.pad(distinct, (0, -len(distinct) % _WORD_BLOCK), constant_values=PAD)
        indices = (part.astype("int32") for part in (distinct, places.reshape(words.shape), parents))
        log_probabilities, attention, layer_states = self._compiled_step(clip, layer_states, *indices)
        return numpy_view(log_probabilities)[wanted], numpy_view(attention)[wanted], (clip, layer_states)

    def _start(self, frames: Tensor, mask: Tensor) -> Any:
        return self._steps.start(self._steps.encode(frames, mask), mask)

    def _step(self, clip: Any, states: list[Any], words: Tensor, places: Tensor, parents: Tensor) -> Any:
        clips, rows, _ = ops.shape(states[0][0])
        flat_parents = parents + rows * ops.arange(clips, dtype="int32")[:, None]
        states = keras.tree.map_structure(
            lambda part: ops.take(ops.reshape(part, (-1, part.shape[-1])), flat_parents, 0), states
        )
        return self._steps.advance(clip, states, *(ops.take(part, places, axis=0) for part in self._steps.embed(words)))


def _in_few_shapes(states: list[Any], words: np.ndarray, parents: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
    """Gives the state and the words as many rows as each other, and never fewer than before."""
    clips, held, _ = states[0][0].shape
    rows = max(held, words.shape[1])
    if rows > held:
        states = keras.tree.map_structure(lambda part: ops.pad(part, ((0, 0), (0, rows - held), (0, 0))), states)
    padding = (0, clips - len(words)), (0, rows - words.shape[1])
    return states, np.pad(words, padding, constant_values=PAD), np.pad(parents, padding)
