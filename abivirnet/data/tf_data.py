"""Wraps NumPy batches in `tf.data`."""

from collections.abc import Callable, Iterator

import tensorflow as tf

from abivirnet.data.batches import Batch


def to_tf_dataset(batches: Callable[[], Iterator[Batch]], width: int, count: int | None = None) -> tf.data.Dataset:
    """Prefetches in the background. Only the feature width is fixed, so one traced graph serves every batch."""
    signature = {
        "frames": tf.TensorSpec((None, None, width), "float32"),
        "frame_mask": tf.TensorSpec((None, None), "bool"),
        "words": tf.TensorSpec((None, None, None), "int32"),
        "targets": tf.TensorSpec((None, None, None), "int32"),
        "weights": tf.TensorSpec((None, None, None), "float32"),
    }
    options = tf.data.Options()
    options.autotune.enabled = False  # there is nothing to tune, and its thread sleeps for up to a minute at a time
    dataset = tf.data.Dataset.from_generator(batches, output_signature=signature)
    if count is not None:  # or `fit` warns that it ran out of data
        dataset = dataset.apply(tf.data.experimental.assert_cardinality(count))
    return dataset.prefetch(2).with_options(options)
