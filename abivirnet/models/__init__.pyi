from .architecture import Architecture as Architecture, NetworkOptions as NetworkOptions
from .captioner import Captioner as Captioner
from .encoders.base import Encoder as Encoder
from .network import build_network as build_network
