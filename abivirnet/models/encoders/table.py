"""Every encoder by name."""

from abivirnet.models.encoders.base import Encoder
from abivirnet.models.encoders.lstm import LSTMEncoder

ENCODERS: dict[str, type[Encoder]] = {encoder.name: encoder for encoder in (LSTMEncoder,)}
