"""What an encoder is."""

from typing import Any

from abivirnet.base.families import Member
from abivirnet.base.messages import AbivirnetError
from abivirnet.models.architecture import NetworkOptions


class Encoder(Member):
    """A part of the network. A subclass with a `name` and `encode` can be the ENCODER once it is defined.

    Attributes:
        name: Its name in settings and in saved models.
    """

    _table = "abivirnet.models.encoders.table:ENCODERS"

    def encode(self, frames: Any, mask: Any, options: NetworkOptions, dtype: str) -> Any:
        """Calls Keras layers on symbolic tensors, as in the functional API.

        Args:
            frames: `(clips, frames, features)`.
            mask: `(clips, frames)`. It is False for padding, which must not change what the real frames give.
            options: Such as `encoder_size`, `encoder_layers` and `dropout`.
            dtype: The dtype policy for the layers.

        Returns:
            `(clips, frames, width)`. The decoder attends to each frame's features followed by these.
        """
        raise AbivirnetError(f"The encoder {self.name} has no `encode` method. Add one.")
