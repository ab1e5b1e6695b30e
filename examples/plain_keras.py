"""A captioner's network under plain `compile` and `fit`, on the batches that the `Dataset` gives."""

import keras

import abivirnet
from abivirnet.data import BatchShape
from abivirnet.models import Captioner

dataset = abivirnet.load_dataset(abivirnet.load_settings())  # the demo's clips
shape = BatchShape(clips=16, captions=4)
epochs = 10

keras.utils.set_random_seed(0)
captioner = Captioner.create(dataset, encoder_size=32, embedding_size=32, decoder_size=64, attention_size=32)
captioner.network.compile(
    keras.optimizers.Adam(0.01),
    keras.losses.SparseCategoricalCrossentropy(from_logits=True, reduction="mean_with_sample_weight"),
    weighted_metrics=["accuracy"],  # both weighted, so that padding does not count
)
captioner.network.fit(
    dataset.tf_dataset("train", shape, seed=0, epochs=epochs),  # each epoch in another order
    epochs=epochs,
    steps_per_epoch=dataset.batches_per_epoch("train", shape),
    validation_data=dataset.tf_dataset("val", shape),
    shuffle=False,
    verbose=2,
)

captioner.save("runs/plain/model")
for clip, caption in list(dataset.beam_search(captioner, "test").items())[:4]:
    print(f"{caption}\t{dataset.captions[clip][0]}")
