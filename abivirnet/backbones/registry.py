"""Every backbone by name. Importing a backbone's module registers it."""

from abivirnet.backbones import appearance, motion  # noqa: F401
from abivirnet.backbones.base import REGISTER

BACKBONES = REGISTER
