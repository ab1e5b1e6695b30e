"""Feeding a decoder one word at a time with `initial_state`, and cloning a model that has tied embeddings."""

import keras
import numpy as np

from abivirnet.layers import AttentionLSTM, WordLogits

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

inputs = [keras.Input((None,), dtype="int32"), keras.Input((None, 32))]
states, *_ = decoder([embedding(inputs[0]), inputs[1]])
model = keras.Model(inputs, WordLogits(10, tied_to=embedding)(states))
clone = keras.models.clone_model(model)
print(f"The clone is tied to its own embedding: {clone.layers[-1].tied_to is clone.get_layer(embedding.name)}")
