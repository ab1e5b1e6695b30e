"""Networks that turn frames into features, and their weights."""

from typing import TYPE_CHECKING

from abivirnet._lazy import lazy_exports

if TYPE_CHECKING:
    from abivirnet.backbones.base import Backbone
    from abivirnet.backbones.descriptors import motion_descriptors
    from abivirnet.backbones.googlenet import GoogLeNet
    from abivirnet.backbones.siglip import SigLIP

__all__ = ["Backbone", "GoogLeNet", "SigLIP", "motion_descriptors"]
__getattr__ = lazy_exports(
    __name__,
    {"base": ["Backbone"], "descriptors": ["motion_descriptors"], "googlenet": ["GoogLeNet"], "siglip": ["SigLIP"]},
)
