"""Feeding a decoder one word at a time with `initial_state`."""

import keras
import numpy as np

from abivirnet.layers import AttentionLSTM

frames = np.random.default_rng(0).normal(size=(2, 26, 32)).astype("float32")
words = np.array([[1, 7, 4, 9], [1, 5, 5, 8]])

embedding = keras.layers.Embedding(10, 16)
decoder = AttentionLSTM(16, return_state=True)
at_once, *_ = decoder([embedding(words), keras.ops.convert_to_tensor(frames)])

state = None  # the first comes from the frames
for place in range(words.shape[1]):
    word = embedding(words[:, place : place + 1])
    output, *state = decoder([word, keras.ops.convert_to_tensor(frames)], initial_state=state)
print(f"Stepping differs from one call by {float(keras.ops.max(abs(output[:, 0] - at_once[:, -1]))):.6f}")
