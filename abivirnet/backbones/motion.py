"""The motion stream as backbones. They take a clip's descriptors, not its frames."""

from functools import cached_property
from typing import Any

import numpy as np

from abivirnet._errors import AbivirnetError
from abivirnet._files import PathLike
from abivirnet.backbones.base import Backbone, fingerprint
from abivirnet.backbones.motion_description import CROP, TRAIN_IT, motion_folder, read_motion_description


def five_crops(descriptors: np.ndarray) -> np.ndarray:
    """The corners and the middle. None is mirrored, which would blur left and right."""
    from abivirnet.backbones.descriptors import crop

    return np.stack([crop(descriptors, *corner, CROP) for corner in ((0, 0), (0, 5), (5, 0), (5, 5), (2, 2))])


class Motion(Backbone):
    """26 steps of the 3-D ConvNet's last map, for attention models."""

    name, _layer = "motion", "steps"

    def __init__(self, weights: PathLike | None = None, dtype: str = "float32", jit: bool = False) -> None:
        if weights is None:
            raise AbivirnetError(
                f"The {self.name} features need a trained motion network, and none is published. {TRAIN_IT}, "
                'and set BACKBONE_WEIGHTS = {"motion": "runs/motion"}.'
            )
        super().__init__(weights, dtype, jit)
        folder = motion_folder(weights)
        description = read_motion_description(folder)
        import keras

        from abivirnet.backbones.motion_network import load_motion_network

        whole = load_motion_network(description, folder)
        self._model = keras.Model(whole.input, whole.get_layer(self._layer).output)
        self.width = self._model.output.shape[-1]
        values = [description.mean, description.variance, *whole.get_weights()]
        self.fingerprint = fingerprint({f"{number:03}": np.array(value) for number, value in enumerate(values)})

    def embed(self, frames: np.ndarray) -> np.ndarray:
        from keras import ops

        return np.atleast_2d(ops.convert_to_numpy(self._network(five_crops(frames).astype("float32"))).mean(axis=0))

    @cached_property
    def _network(self) -> Any:
        from abivirnet._backend import compile_function

        return compile_function(lambda crops: self._model(crops), self._model.variables, self.jit)


class PooledMotion(Motion):
    """One vector from the dense layer, for the mean-pooling model."""

    name, _layer = "motion_pooled", "summary"
