"""The training loop over a cluster's devices. Keras 3's `fit` fails on several machines, and clips per device."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from abivirnet.base.messages import Diverged
from abivirnet.data.batches import Batch
from abivirnet.data.tf_data import to_tf_dataset
from abivirnet.training.checkpoint import state_variables
from abivirnet.training.cluster import Cluster, while_connected
from abivirnet.training.loop import TrainingLoop
from abivirnet.training.objective import Objective

Batches = Callable[[int], Iterator[Batch]]  # the global batches, from this update on


def fit_distributed(
    cluster: Cluster, mirrored: Objective, batches: Batches, loop: TrainingLoop | None, jit: bool
) -> None:
    """Trains `mirrored`, which was made under the cluster's strategy.

    Only the chief has a `loop`, over an ordinary copy of the objective. That copy is brought up to date after each
    interval, so models and checkpoints are those of one device, and the other machines need none of its files.
    """
    shared = state_variables(mirrored)
    own = state_variables(loop.model) if loop else shared
    for variable, source in zip(shared, own, strict=True):
        variable.assign(cluster.from_chief(np.asarray(source.numpy())))
    first = cluster.tell(loop and loop.state.update)
    shares = iter(_shares(cluster, lambda: batches(first)))
    update = _compile_update(cluster, mirrored, jit)

    def losses() -> Iterator[float]:
        while count := cluster.tell(loop and min(loop.budget.interval, loop.updates_left)):
            for left in reversed(range(count)):
                with while_connected():
                    loss = float(update(shares))
                if loop and not left:
                    for variable, source in zip(own, shared, strict=True):
                        variable.assign(source.numpy())
                yield loss

    if loop:
        loop.run(losses())
        cluster.tell(0)  # the others are waiting to hear of the next interval
    elif not all(map(np.isfinite, losses())):
        raise Diverged("The loss is not finite. The chief has the best model. Lower LR, or set CLIP_NORM.")


def _shares(cluster: Cluster, batches: Callable[[], Iterator[Batch]]) -> Any:
    """Each machine makes the same global batches, and keeps its own devices' clips. Empty ones even out the shares."""
    replicas = cluster.strategy.num_replicas_in_sync
    devices = len(cluster.strategy.extended.worker_devices)

    def own_shares(machine: int) -> Iterator[Batch]:
        for batch in batches():
            padding = (0, -len(batch["frames"]) % replicas)
            batch = {name: np.pad(part, [padding] + [(0, 0)] * (part.ndim - 1)) for name, part in batch.items()}
            for replica in range(machine * devices, (machine + 1) * devices):
                yield {name: part[replica::replicas] for name, part in batch.items()}

    width = next(batches())["frames"].shape[-1]
    return cluster.strategy.distribute_datasets_from_function(
        lambda context: to_tf_dataset(lambda: own_shares(context.input_pipeline_id), width).repeat()
    )


def _compile_update(cluster: Cluster, objective: Objective, jit: bool) -> Callable[[Any], Any]:
    weights = objective.trainable_weights

    @tf.function(jit_compile=jit, autograph=False)  # it stops short of the devices' exchange, which XLA cannot compile
    def loss_and_gradients(share: Batch) -> list[Any]:
        with tf.GradientTape() as tape:
            loss = objective(share, training=True)  # over the global batch's words, so the shares add up
        return [loss, *map(tf.convert_to_tensor, tape.gradient(loss, [weight.value for weight in weights]))]

    def on_each_device(share: Batch) -> Any:
        replica = tf.distribute.get_replica_context()
        loss, *gradients = replica.all_reduce("SUM", loss_and_gradients(share))
        # Keras clips each device's gradient and then sums them. It is the sum that must be clipped, so one gets it all.
        is_first = replica.replica_id_in_sync_group == 0
        objective.optimizer.apply([tf.where(is_first, gradient, 0.0) for gradient in gradients], weights)
        return loss

    @tf.function(autograph=False)
    def update(shares: Any) -> Any:
        return cluster.strategy.experimental_local_results(cluster.strategy.run(on_each_device, (next(shares),)))[0]

    return update
