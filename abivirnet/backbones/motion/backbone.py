"""The motion stream as backbones. OpenCV and Keras load on first use."""

from pathlib import Path

import numpy as np

from abivirnet.backbones.base import Backbone, ClipReader, fingerprint
from abivirnet.backbones.motion import folder
from abivirnet.backbones.motion.crops import five_crops
from abivirnet.base.files import PathLike
from abivirnet.base.messages import AbivirnetError
from abivirnet.video.clip import Clip


def _read_descriptors(clip: Clip) -> np.ndarray:
    from abivirnet.backbones.motion.descriptors import read_descriptors

    return read_descriptors(clip)


DESCRIPTORS = ClipReader("descriptors", folder.DESCRIPTORS_VERSION, _read_descriptors)


class Motion(Backbone):
    """26 steps of the 3-D ConvNet's last map, for attention models."""

    name = "motion"
    clip_reader = DESCRIPTORS
    has_published_weights = False
    layer = "steps"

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
        output = whole.get_layer(self.layer).output
        self._network = compile_model(keras.Model(whole.input, output), jit)
        self.width = output.shape[-1]
        values = [description.mean, description.variance, *whole.get_weights()]
        self.fingerprint = fingerprint({f"{number:03}": np.array(value) for number, value in enumerate(values)})

    def embed(self, frames: np.ndarray) -> np.ndarray:
        from keras import ops

        return np.atleast_2d(ops.convert_to_numpy(self._network(five_crops(frames))).mean(axis=0))

    @classmethod
    def unpublished_files(cls, weights: PathLike) -> list[Path]:
        return list(folder.network_folder(weights).glob("motion.*"))


class PooledMotion(Motion):
    """One vector from the dense layer, for the mean-pooling model."""

    name = "motion_pooled"
    shares_weights_of = "motion"
    layer = "summary"
