"""Peris et al.'s encoder: an LSTM over the frames, in both directions or in one."""

from typing import Any

from abivirnet.models.architecture import NetworkOptions
from abivirnet.models.encoders.base import Encoder


class LSTMEncoder(Encoder):
    name = "lstm"

    def encode(self, frames: Any, mask: Any, options: NetworkOptions, dtype: str) -> Any:
        from keras.layers import Dropout

        from abivirnet.layers import SequenceLSTM

        for depth in range(options.encoder_layers):
            lstm = SequenceLSTM(
                options.encoder_size,
                options.bidirectional,
                recurrent_initializer=options.recurrent_initializer,
                dtype=dtype,
                name=f"encoder_{depth}",
            )
            frames = lstm(frames, mask=mask)
            frames = Dropout(options.dropout, dtype=dtype, name=f"encoder_{depth}_dropout")(frames)
        return frames
