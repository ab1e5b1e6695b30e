"""The training loop over a team's devices. Keras 3's `fit` fails on several machines, and clips per device."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from abivirnet._errors import Diverged
from abivirnet.data.batches import Batch
from abivirnet.data.tf_data import to_tf_dataset
from abivirnet.training.checkpoint import state_variables
from abivirnet.training.objective import Objective
from abivirnet.training.team import Team, while_connected
from abivirnet.training.validation import Validation

Batches = Callable[[int], Iterator[Batch]]  # the global batches, from this update on


def fit_distributed(
    team: Team, mirrored: Objective, batches: Batches, interval: int, validation: Validation | None
) -> None:
    """Trains `mirrored`, which was made under the team's strategy.

    Only the chief has a `validation`, over an ordinary copy of the objective. It is brought up to date after each
    interval, so models and checkpoints are those of one device, and the other machines need none of its files.
    """
    shared = state_variables(mirrored)
    own = state_variables(validation.model) if validation else shared
    for variable, source in zip(shared, own, strict=True):
        variable.assign(team.from_chief(np.asarray(source.numpy())))
    first = team.tell(validation and validation.state.update)
    shares, update = iter(_shares(team, lambda: batches(first))), _compile_update(team, mirrored)
    while count := team.tell(validation and min(interval, validation.updates_left)):
        total = 0.0
        for done in range(1, count + 1):
            with while_connected():
                total += float(update(shares))
            if validation:
                validation.on_train_batch_end(done, {"loss": total / done})
            elif not np.isfinite(total):
                raise Diverged("The loss is not finite. The chief has the best model. Lower LR, or set CLIP_NORM.")
        if validation:
            for variable, source in zip(own, shared, strict=True):
                variable.assign(source.numpy())
            validation.on_epoch_end(0, {"loss": total / count})


def _shares(team: Team, batches: Callable[[], Iterator[Batch]]) -> Any:
    """Each machine makes the same global batches, and keeps its own devices' clips. Empty ones even out the shares."""
    replicas, devices = team.strategy.num_replicas_in_sync, len(team.strategy.extended.worker_devices)

    def own_shares(machine: int) -> Iterator[Batch]:
        for batch in batches():
            padding = (0, -len(batch["frames"]) % replicas)
            batch = {name: np.pad(part, [padding] + [(0, 0)] * (part.ndim - 1)) for name, part in batch.items()}
            for replica in range(machine * devices, (machine + 1) * devices):
                yield {name: part[replica::replicas] for name, part in batch.items()}

    width = next(batches())["frames"].shape[-1]
    return team.strategy.distribute_datasets_from_function(
        lambda context: to_tf_dataset(lambda: own_shares(context.input_pipeline_id), width).repeat()
    )


def _compile_update(team: Team, objective: Objective) -> Callable[[Any], Any]:
    weights, optimizer = objective.trainable_weights, objective.optimizer
    # The sum is taken below, before the optimizer clips it. Keras's own would come after.
    optimizer._all_reduce_sum_gradients = list

    @tf.function(jit_compile=objective.jit_compile, autograph=False)
    def loss_and_gradients(share: Batch) -> list[Any]:
        with tf.GradientTape() as tape:
            loss = objective(share, training=True)  # over the global batch's words, so the shares add up
        return [loss, *map(tf.convert_to_tensor, tape.gradient(loss, [weight.value for weight in weights]))]

    def on_each_device(share: Batch) -> Any:
        loss, *gradients = tf.distribute.get_replica_context().all_reduce("SUM", loss_and_gradients(share))
        optimizer.apply(gradients, weights)
        return loss

    @tf.function(autograph=False)
    def update(shares: Any) -> Any:
        return team.strategy.experimental_local_results(team.strategy.run(on_each_device, (next(shares),)))[0]

    return update
