"""Every backbone by name."""

from abivirnet.backbones.base import Backbone
from abivirnet.backbones.googlenet.backbone import (
    GoogLeNetMiniPlaces,
    GoogLeNetObjects,
    GoogLeNetScenes,
    GoogLeNetScenes365,
)
from abivirnet.backbones.image_network import ImageNetwork
from abivirnet.backbones.motion.backbone import Motion, PooledMotion
from abivirnet.backbones.pixels import Pixels
from abivirnet.backbones.siglip.backbone import SigLIPFrames
from abivirnet.base.families import is_built_in
from abivirnet.base.files import PathLike
from abivirnet.base.runtime import choose_runtime
from abivirnet.lite.child import falling_back

_BUILT_IN: list[type[Backbone]] = [
    SigLIPFrames,
    GoogLeNetObjects,
    GoogLeNetMiniPlaces,
    GoogLeNetScenes,
    GoogLeNetScenes365,
    Pixels,
    Motion,
    PooledMotion,
]
BACKBONES: dict[str, type[Backbone]] = {backbone.name: backbone for backbone in _BUILT_IN}


def make_backbone(name: str, weights: PathLike | None, precision: str, jit: bool | str | None = None) -> Backbone:
    """Keras is started only for one that will run on it."""
    kind = BACKBONES[name]
    if not kind.needs_keras:
        return kind(weights)
    if precision == "int8" and issubclass(kind, ImageNetwork) and is_built_in(kind):  # the converter lacks users' code
        with falling_back():
            return kind(weights, "int8")
    runtime = choose_runtime(precision, jit)
    return kind(weights, runtime.inference_dtype, runtime.jit)
