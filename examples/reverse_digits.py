"""AttentionLSTM on a task that is not video: writing a row of digits backwards."""

import keras
import numpy as np

from abivirnet.layers import AttentionLSTM, SequenceLSTM

LENGTH = 6
START = 10
digits = np.random.default_rng(0).integers(10, size=(4000, LENGTH))
targets = digits[:, ::-1]
previous = np.hstack([np.full((len(digits), 1), START), targets[:, :-1]])

keras.utils.set_random_seed(0)
source = keras.Input((None,), dtype="int32")
written = keras.Input((None,), dtype="int32")
embedding = keras.layers.Embedding(11, 16)
states = AttentionLSTM(48)([embedding(written), SequenceLSTM(24, bidirectional=True)(embedding(source))])
model = keras.Model([source, written], keras.layers.Dense(10)(states))
model.compile(keras.optimizers.Adam(0.01), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
model.fit([digits[200:], previous[200:]], targets[200:], batch_size=64, epochs=8, verbose=0)

output = np.full((200, 1), START)  # for rows that it has not seen, from its own digits
for _ in range(LENGTH):
    logits = keras.ops.convert_to_numpy(model([digits[:200], output]))
    output = np.hstack([output, logits[:, -1:].argmax(axis=-1)])
print(f"{digits[0]} -> {output[0, 1:]}")
print(f"Rows reversed without a fault: {(output[:, 1:] == targets[:200]).all(axis=1).mean():.0%}")
