"""Networks that turn frames into features, and their weights."""

from typing import TYPE_CHECKING

from abivirnet._lazy import lazy_exports

if TYPE_CHECKING:
    from abivirnet.backbones.googlenet import GoogLeNet
    from abivirnet.backbones.siglip import SigLIP

__all__ = ["GoogLeNet", "SigLIP"]
__getattr__ = lazy_exports(__name__, {"googlenet": ["GoogLeNet"], "siglip": ["SigLIP"]})
