"""A captioner assembled from the layers, trained with plain `fit`, and searched through the `Decoder` interface."""

import keras
import numpy as np

from abivirnet.data import Vocabulary
from abivirnet.layers import AttentionPenalty, ConditionalGRU, DeepOutput, SequenceLSTM, WordLogits
from abivirnet.search import END, START, beam_search

# Toy clips of four frames: the first two show one animal, and the last two another.
animals = ["cat", "dog", "bird", "fish"]
random = np.random.default_rng(0)
pairs = random.integers(4, size=(256, 2))
clips = (np.eye(4)[pairs.repeat(2, axis=1)] + random.normal(0, 0.1, (256, 4, 4))).astype("float32")
captions = [f"a {animals[first]} chases a {animals[second]}" for first, second in pairs]
vocabulary = Vocabulary.from_captions(captions)
ids = np.array([[START, *vocabulary.encode(caption), END] for caption in captions])

keras.utils.set_random_seed(0)
frames = keras.Input((None, 4))
words = keras.Input((None,), dtype="int32")
encoded = SequenceLSTM(16, bidirectional=True)(keras.layers.Masking()(frames))
embedding = keras.layers.Embedding(len(vocabulary), 16, mask_zero=True)
embedded = embedding(words)
states, attention = ConditionalGRU(32, attention="scaled_dot", return_attention=True)([embedded, encoded])
attention = AttentionPenalty(0.01)([attention, encoded])
logits = WordLogits(len(vocabulary), tied_to=embedding)(DeepOutput(16)([states, embedded, attention, encoded]))
model = keras.Model([frames, words], logits)
model.compile(keras.optimizers.Adam(0.02), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
model.fit([clips[:248], ids[:248, :-1]], ids[:248, 1:], epochs=25, verbose=0)


class WholePrefix:
    """The simplest decoder for search: its state is the words so far, which it reads again at each step."""

    network = keras.Model([frames, words], [keras.ops.log_softmax(logits[:, -1]), attention[:, -1]])

    def start(self, frames: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return frames * mask[..., None], np.zeros((len(frames), 1, 0), "int32")

    def step(self, state: tuple[np.ndarray, np.ndarray], words: np.ndarray, parents: np.ndarray) -> tuple:
        frames, prefixes = state
        count, rows = words.shape
        prefixes = np.dstack([np.take_along_axis(prefixes, parents[..., None], axis=1), words])
        outputs = self.network([frames.repeat(rows, axis=0), prefixes.reshape(count * rows, -1)])
        log_probabilities, weights = (keras.ops.convert_to_numpy(part).reshape(count, rows, -1) for part in outputs)
        return log_probabilities, weights, (frames, prefixes)


found = beam_search(WholePrefix(), clips[248:], np.ones((8, 4), bool), beam_size=3, max_length=8)
for hypotheses, truth in zip(found, captions[248:], strict=True):
    print(f"{vocabulary.decode(hypotheses[0].words)}\t{truth}")
