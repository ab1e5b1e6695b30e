"""The motion stream as backbones. OpenCV and Keras load on first use."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from abivirnet.backbones.base import Backbone, ClipReader, fingerprint
from abivirnet.backbones.motion import folder
from abivirnet.backbones.motion.crops import five_crops
from abivirnet.base.files import PathLike
from abivirnet.base.messages import AbivirnetError
from abivirnet.video.clip import Clip

if TYPE_CHECKING:
    import keras


def _read_descriptors(clip: Clip) -> np.ndarray:
    from abivirnet.backbones.motion.descriptors import read_descriptors

    return read_descriptors(clip)


DESCRIPTORS = ClipReader("descriptors", folder.DESCRIPTORS_VERSION, _read_descriptors)


class Motion(Backbone):
    """26 steps of the 3-D ConvNet's last map, for attention models."""

    name = "motion"
    clip_reader = DESCRIPTORS
    has_published_weights = False

    def __init__(self, weights: PathLike | None = None, dtype: str = "float32", jit: bool = False) -> None:
        if weights is None:
            raise AbivirnetError(
                f"The {self.name} features need a trained motion network, and none is published. {folder.TRAIN_IT}, "
                'and set BACKBONE_WEIGHTS = {"motion": "runs/motion"}.'
            )
        super().__init__(weights, dtype, jit)
        description = folder.read_motion_description(weights)
        import keras

        from abivirnet.backbones.motion.network import load_motion_network
        from abivirnet.base.backend import compile_model

        whole = load_motion_network(weights)
        output = self.features_of(whole)
        self._fill = description.fill
        self._network = compile_model(keras.Model(whole.input, output), jit)
        self.width = output.shape[-1]
        values = [description.mean, description.variance, *whole.get_weights()]
        self.fingerprint = fingerprint({f"{number:03}": np.array(value) for number, value in enumerate(values)})

    def features_of(self, network: "keras.Model") -> "keras.KerasTensor":
        from keras import ops

        return ops.max(network.get_layer("map_3").output, axis=(2, 3))

    def embed(self, frames: np.ndarray) -> np.ndarray:
        from keras import ops

        return np.atleast_2d(ops.convert_to_numpy(self._network(five_crops(frames, self._fill))).mean(axis=0))

    @classmethod
    def unpublished_files(cls, weights: PathLike) -> list[Path]:
        return list(folder.network_folder(weights).glob("motion.*"))


class PooledMotion(Motion):
    """One vector from the dense layer, for the mean-pooling model."""

    name = "motion_pooled"
    shares_weights_of = "motion"

    def features_of(self, network: "keras.Model") -> "keras.KerasTensor":
        return network.get_layer("summary").output
