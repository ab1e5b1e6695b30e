"""The loss of a batch, and a split's perplexity."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from abivirnet.base.backend import compile_function, numpy_view
from abivirnet.base.ops import Tensor
from abivirnet.data import BatchShape, Dataset
from abivirnet.data.batches import Batch, group_captions
from abivirnet.layers.attention_penalty import attention_penalty
from abivirnet.metrics.clip_counts import ClipCounts
from abivirnet.models import Captioner
from abivirnet.models.network import readout_of
from abivirnet.search import PAD

_ROW_BLOCK = 128  # oneDNN builds and keeps a kernel for each number of rows
_RECURRENT_KERNELS = ("recurrent_kernel", "second_kernel")


class Objective(keras.Model):
    """Maps a batch to `(its words' weighted cross-entropies + penalty * attention's) / divisor + l2 * |weights|^2`.

    The divisor is a constant, the words or the captions of a usual batch. Batches are bucketed by length, so a mean
    over each batch's own words would count the words of short captions for more than those of long ones.
    """

    def __init__(
        self,
        captioner: Captioner,
        label_smoothing: float = 0.0,
        divisor: float = 1.0,
        penalty: float = 0.0,
        l2: float = 0.0,
        recurrent_l2: float = 0.0,
    ) -> None:
        super().__init__(autocast=False)
        self._readout = readout_of(captioner.network)
        self._logits = captioner.network.get_layer("logits")
        self._drop_padding = not captioner.needs_fixed_shapes
        self._label_smoothing = label_smoothing
        self._divisor = divisor
        self._penalty = penalty
        self._l2 = l2
        self._recurrent_l2 = recurrent_l2
        self.built = True

    def call(self, batch: dict[str, Tensor], training: bool = False) -> Tensor:
        readout, attention = self._read(batch, training)
        total = ops.sum(self._word_losses(batch, readout)[0])
        if self._penalty:
            is_word = ops.not_equal(batch["targets"], PAD)
            total += self._penalty * attention_penalty(attention, is_word, batch["frame_mask"])[0]
        loss = total / self._divisor
        for weight in self.trainable_weights:
            if l2 := self._recurrent_l2 if weight.name in _RECURRENT_KERNELS else self._l2:
                loss += l2 * ops.sum(ops.square(weight))
        return loss

    def clip_losses(self, batch: dict[str, Tensor]) -> Tensor:
        losses, places = self._word_losses(batch, self._read(batch, training=False)[0])
        clips, captions, words = ops.shape(batch["targets"])
        return ops.segment_sum(losses, places // (captions * words), clips)

    def _read(self, batch: dict[str, Tensor], training: bool) -> list[Tensor]:
        return self._readout({name: batch[name] for name in self._readout.input}, training=training)

    def _word_losses(self, batch: dict[str, Tensor], readout: Tensor) -> tuple[Tensor, Tensor]:
        """Weighted losses, and their words' places in the flattened batch."""
        readout = ops.reshape(readout, (-1, readout.shape[-1]))
        targets, weights = (ops.reshape(batch[name], (-1,)) for name in ("targets", "weights"))
        if self._drop_padding:
            count = ops.cast(ops.count_nonzero(weights), "int32")
            places = ops.argsort(ops.cast(ops.equal(weights, 0), "int32"))[: count + -count % _ROW_BLOCK]
            readout, targets, weights = (ops.take(part, places, axis=0) for part in (readout, targets, weights))
        else:
            places = ops.cumsum(ops.ones_like(targets)) - 1
        losses = ops.sparse_categorical_crossentropy(targets, self._logits(readout), from_logits=True)
        if self._label_smoothing:
            losses += self._label_smoothing * self._margins(readout, targets)
        return losses * weights, places

    def _margins(self, readout: Tensor, targets: Tensor) -> Tensor:
        """The target's logit less the mean logit: all that smoothing adds, with no second pass over the logits."""
        kernel = ops.transpose(ops.cast(self._logits.whole_kernel(), "float32"))
        bias = self._logits.bias
        directions = ops.take(kernel, targets, axis=0) - ops.mean(kernel, axis=0)
        return ops.sum(ops.cast(readout, "float32") * directions, axis=-1) + ops.take(bias, targets) - ops.mean(bias)

    def compute_loss(self, x: Any = None, y: Any = None, y_pred: Tensor = None, *args: Any, **kwargs: Any) -> Tensor:
        return y_pred


def compile_for_batches(function: Callable[[Batch], Any], captioner: Captioner) -> Callable[[Batch], Any]:
    """One graph for batches of any shape. The weights get one more axis, so their words are not taken for a width."""
    compiled = compile_function(function, captioner.network.variables, captioner.jit, free_axes=3)
    return lambda batch: compiled(batch | {"weights": batch["weights"][..., None]})


class Perplexity:
    """`exp` of the mean negative log-likelihood per token, the end token included, under the current weights."""

    def __init__(self, captioner: Captioner) -> None:
        self._losses = compile_for_batches(Objective(captioner).clip_losses, captioner)
        self._fixed = captioner.needs_fixed_shapes

    def __call__(self, dataset: Dataset, split: str, clips: Sequence[str] = ()) -> float:
        counts = {"perplexity": self.count(dataset, split, clips)}
        return ClipCounts(list(clips or dataset.splits[split]), counts).scores()["perplexity"]

    def count(self, dataset: Dataset, split: str, clips: Sequence[str] = ()) -> np.ndarray:
        """The negative log-likelihood and the number of tokens of these clips of the split, or of all."""
        in_split = dataset.encoded(split)
        captions = {clip: in_split[clip] for clip in clips or in_split}
        shape = BatchShape(clips=16, captions=min(20, max(map(len, captions.values()))), fixed=self._fixed)
        losses = dict.fromkeys(captions, 0.0)
        for groups in group_captions(captions, shape, None):
            batch = dataset.batch_of(groups, shape, None)
            for (clip, _), loss in zip(groups, numpy_view(self._losses(batch)).tolist(), strict=False):
                losses[clip] += loss
        return np.array([(losses[clip], sum(map(len, encoded))) for clip, encoded in captions.items()])
