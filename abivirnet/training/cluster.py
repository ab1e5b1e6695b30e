"""The devices, on one machine or several, that train one model, and how the machines agree. TensorFlow only."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import keras
import numpy as np

from abivirnet.base.messages import AbivirnetError, log

_MESSAGE_BYTES = 1 << 15
_EXAMPLE = '{"cluster": {"worker": ["first:2222", "second:2222"]}, "task": {"type": "worker", "index": 0}}'


@dataclass(frozen=True)
class Cluster:
    """Every machine must call the same methods in the same order."""

    strategy: Any
    is_chief: bool = True

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum of each machine's values."""
        import tensorflow as tf

        devices = len(self.strategy.extended.worker_devices)
        parts = self.strategy.experimental_distribute_values_from_function(  # each machine's first device gives them
            lambda context: tf.constant(np.where(context.replica_id_in_sync_group % devices, 0, values), "float64")
        )
        with while_connected():
            return self.strategy.reduce("SUM", parts, axis=None).numpy()

    def from_chief(self, values: np.ndarray) -> np.ndarray:
        return self.total(values if self.is_chief else np.zeros_like(values)).astype(values.dtype)

    def tell(self, message: Any) -> Any:
        """The chief's message, which is short and fit for JSON."""
        padded = np.frombuffer(json.dumps(message).encode().ljust(_MESSAGE_BYTES), "uint8")
        return json.loads(self.from_chief(padded).tobytes())

    def agrees_on(self, message: Any) -> bool:
        return not self.total(np.array(self.tell(message) != message))


@contextmanager
def while_connected() -> Iterator[None]:
    from tensorflow import errors

    try:
        yield
    except (errors.UnavailableError, errors.AbortedError, errors.CancelledError, errors.DeadlineExceededError):
        raise AbivirnetError(
            "Another machine has stopped, or cannot be reached. Start them all again to go on from the checkpoint."
        ) from None


@cache
def join_cluster(distribute: str) -> Cluster:
    """With several machines, this must come before TensorFlow runs anything, and it waits for the others."""
    if keras.backend.backend() != "tensorflow":
        raise AbivirnetError(f"DISTRIBUTE needs TensorFlow, not {keras.backend.backend()}. Unset it or KERAS_BACKEND.")
    import tensorflow as tf

    if distribute == "mirrored":
        devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
        if len(devices) == 1:
            log.warning("DISTRIBUTE has only one device to use here.")
        return Cluster(tf.distribute.MirroredStrategy([device.name for device in devices]))
    is_chief = _is_chief(os.environ.get("TF_CONFIG", ""))
    log.info("Waiting for the other machines in TF_CONFIG.")
    try:
        return Cluster(tf.distribute.MultiWorkerMirroredStrategy(), is_chief)
    except (RuntimeError, ValueError, tf.errors.OpError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise AbivirnetError(f"Cannot join the machines in TF_CONFIG: {reason} Check each address and port.") from None


def _is_chief(config: str) -> bool:
    try:
        described = json.loads(config)
        cluster = described["cluster"]
        kind = described["task"]["type"]
        index = int(described["task"]["index"])
        if cluster.keys() - {"chief", "worker"} or not 0 <= index < len(cluster[kind]):
            raise ValueError
    except (ValueError, KeyError, TypeError, AttributeError):
        raise AbivirnetError(
            f"DISTRIBUTE=multi_worker needs TF_CONFIG to name the workers and this one among them, as in {_EXAMPLE}."
        ) from None
    return (kind, index) == ("chief" if "chief" in cluster else "worker", 0)
