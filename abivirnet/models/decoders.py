"""Every decoder by name. Each is a layer with the arguments and the methods of `AttentionLSTM`."""

# By their paths, so that settings can be checked without starting Keras.
DECODERS = {
    "lstm": "abivirnet.layers:AttentionLSTM",
    "gru": "abivirnet.layers:AttentionGRU",
    "conditional_lstm": "abivirnet.layers:ConditionalLSTM",
    "conditional_gru": "abivirnet.layers:ConditionalGRU",
}
