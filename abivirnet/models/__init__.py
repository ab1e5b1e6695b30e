"""Captioners built from the layers, and how they are saved."""

from abivirnet.models.captioner import Captioner
from abivirnet.models.network import Architecture, build_network

__all__ = ["Architecture", "Captioner", "build_network"]
