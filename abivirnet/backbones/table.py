"""Every backbone by name."""

from abivirnet.backbones.base import Backbone
from abivirnet.backbones.googlenet.backbone import GoogLeNetObjects, GoogLeNetScenes, GoogLeNetScenes365
from abivirnet.backbones.motion.backbone import Motion, PooledMotion
from abivirnet.backbones.pixels import Pixels
from abivirnet.backbones.siglip.backbone import SigLIPFrames

BACKBONES: dict[str, type[Backbone]] = {
    backbone.name: backbone
    for backbone in (SigLIPFrames, GoogLeNetObjects, GoogLeNetScenes, GoogLeNetScenes365, Pixels, Motion, PooledMotion)
}
