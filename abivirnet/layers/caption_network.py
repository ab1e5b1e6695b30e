"""The model class of a captioner's network. It is here so that loading a saved one needs only the layers."""

from typing import Any

import keras

from abivirnet.base.ops import Tensor


@keras.saving.register_keras_serializable(package="abivirnet")
class CaptionNetwork(keras.Model):
    """A functional model whose `fit` and `evaluate` also take whole batches, which hold `targets` and `weights`."""

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Tensor:
        if _is_whole_batch(inputs):
            inputs = {name: inputs[name] for name in self.input}
        return super().__call__(inputs, *args, **kwargs)

    def compute_loss(
        self,
        x: Any = None,
        y: Tensor = None,
        y_pred: Tensor = None,
        sample_weight: Tensor = None,
        training: bool = True,
    ) -> Tensor:
        y, sample_weight = _targets(x, y, sample_weight)
        return super().compute_loss(x, y, y_pred, sample_weight, training)

    def compute_metrics(self, x: Any, y: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> dict[str, Tensor]:
        y, sample_weight = _targets(x, y, sample_weight)
        return super().compute_metrics(x, y, y_pred, sample_weight)


def _is_whole_batch(inputs: Any) -> bool:
    return isinstance(inputs, dict) and "targets" in inputs


def _targets(inputs: Any, targets: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    return (inputs["targets"], inputs["weights"]) if targets is None and _is_whole_batch(inputs) else (targets, weights)
