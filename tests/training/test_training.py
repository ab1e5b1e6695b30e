import csv
import math
from pathlib import Path

import keras
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from abivirnet import AbivirnetError, Settings
from abivirnet.data import BatchShape
from abivirnet.models import Captioner
from abivirnet.training.checkpoint import Progress
from abivirnet.training.fit import fit
from abivirnet.training.loop import record_scores
from abivirnet.training.objective import Objective, Perplexity
from abivirnet.training.optimizers import learning_rate
from abivirnet.training.plan import TrainingPlan
from tests.support import TINY, randomize, toy_dataset

DATASET = toy_dataset()


def train(folder="run", network=None, **settings):
    keras.utils.set_random_seed(settings.get("SEED", 0))
    captioner = Captioner.create(DATASET, **TINY | (network or {}))
    defaults = {"BATCH_SIZE": 18, "LR": 0.03, "MAX_EPOCH": 3, "STOP_METRIC": "perplexity"}
    fit(captioner, DATASET, Settings(**defaults | settings).group(TrainingPlan), Path(folder))
    return captioner, list(csv.DictReader(Path(folder, "history.csv").read_text().splitlines()))


def keras_loss(captioner, batch, smoothing):
    logits = captioner.network({name: batch[name] for name in captioner.network.input})
    targets = np.eye(logits.shape[-1])[batch["targets"]]
    losses = keras.losses.categorical_crossentropy(targets, logits, from_logits=True, label_smoothing=smoothing)
    return float((np.array(losses) * batch["weights"]).sum())


@pytest.mark.parametrize("jit", [False, True])
def test_the_loss_and_perplexity_equal_keras_on_real_words(jit, monkeypatch):
    monkeypatch.setattr("abivirnet.training.objective._ROW_BLOCK", 16)  # so that some padding is dropped
    captioner = Captioner.create(DATASET, jit=jit, **TINY)
    randomize(captioner.network)
    batch = next(DATASET.batches("val", BatchShape(8, 4, fixed=True)))
    assert float(Objective(captioner, 0.2, 10)(batch)) == pytest.approx(
        keras_loss(captioner, batch, 0.2) / 10, rel=1e-5
    )
    expected = math.exp(keras_loss(captioner, batch, 0) / batch["weights"].sum())
    assert Perplexity(captioner)(DATASET, "val") == pytest.approx(expected, rel=1e-4)


def test_the_step_is_traced_once_for_batches_of_all_shapes(monkeypatch):
    shapes = []
    step = Objective.train_step

    def traced(objective, batch):
        shapes.append(batch["words"].shape.as_list())
        return step(objective, batch)

    monkeypatch.setattr(Objective, "train_step", traced)
    train(MAX_EPOCH=1, CAPTIONS_PER_CLIP=1)
    assert shapes == [[None, None, None]]


@pytest.mark.parametrize("network", [{}, {"jit": True}, {"dtype": "mixed_bfloat16"}])
def test_training_learns_and_keeps_the_best_model(network):
    _, history = train(network=network, MAX_EPOCH=40, EVAL_EACH=10, LABEL_SMOOTHING=0.05, WEIGHT_DECAY=0.01)
    best = Captioner.load("run/model")
    assert (
        list(DATASET.beam_search(best, "test", beam_size=1).values()) == ["a cat runs", "a dog runs", "a bird runs"] * 2
    )
    assert Perplexity(best)(DATASET, "val") == pytest.approx(min(float(row["perplexity"]) for row in history), rel=0.01)
    assert [row["update"] for row in history] == ["40", "80", "120", "160"]
    assert {"loss", "CIDEr"} <= set(EventAccumulator("run/tensorboard").Reload().Tags()["tensors"])


def test_recurrent_kernels_have_a_penalty_of_their_own():
    captioner = Captioner.create(DATASET, **TINY, decoder="conditional_lstm")
    batch = next(DATASET.batches("val", BatchShape(2, 2)))
    encoder, decoder = map(captioner.network.get_layer, ("encoder_0", "decoder_0"))
    kernels = encoder.recurrent_kernel, decoder.recurrent_kernel, decoder.second_kernel
    recurrent, every = (
        sum(np.square(one).sum() for one in some) for some in (kernels, captioner.network.trainable_weights)
    )
    added = Objective(captioner, l2=0.5, recurrent_l2=2)(batch) - Objective(captioner)(batch)
    assert float(added) == pytest.approx(0.5 * (every - recurrent) + 2 * recurrent, rel=1e-4)


def test_a_seed_repeats_a_run():
    network = {"dropout": 0.3, "feature_noise": 0.1}
    first, again, other = (train(f"run{n}", network, SEED=seed)[0].network for n, seed in enumerate((1, 1, 2)))
    assert all(map(np.array_equal, first.get_weights(), again.get_weights()))
    assert not all(map(np.array_equal, first.get_weights(), other.get_weights()))


def test_fusing_changes_no_result(monkeypatch):
    plain = train("plain", MAX_EPOCH=1)[0].network.get_weights()
    monkeypatch.setattr("abivirnet.training.fit._WEIGHTS_WORTH_FUSING", 0)
    for ours, expected in zip(train("fused", MAX_EPOCH=1)[0].network.get_weights(), plain, strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-3)


def test_the_last_updates_are_validated_too():
    _, history = train(OPTIMIZER="adadelta", LR=1.0, MAX_UPDATES=7, EVAL_EACH=3, EVAL_EACH_EPOCHS=False)
    assert [row["update"] for row in history] == ["3", "6", "7"]


def test_patience_ends_a_run_that_does_not_gain():
    assert len(train(OPTIMIZER="sgd", LR=1e-30, MAX_EPOCH=50, PATIENCE=2)[1]) == 3


def test_a_loss_that_is_not_finite_stops_the_run():
    with pytest.raises(AbivirnetError, match="not finite"):
        train(OPTIMIZER="sgd", LR=1e38, CLIP_NORM=0)


def test_early_stopping_follows_the_metric_and_breaks_ties_by_perplexity():
    state, steps = Progress(), [(5, 9), (6, 10), (6, 8), (4, 1), (5, 1)]
    seen = [(record_scores(state, "CIDEr", {"CIDEr": a, "perplexity": b}), state.waited) for a, b in steps]
    assert seen == [(True, 0)] * 3 + [(False, 1), (False, 2)]


def test_schedules():
    for step in (10, 37, 100):
        expected = 1 + math.cos(math.pi * (step - 10) / 90)
        assert float(learning_rate("cosine", 2.0, 10, 100)(step)) == pytest.approx(expected, abs=1e-6)
    assert [float(learning_rate("constant", 2.0, 4, 100)(step)) for step in (0, 4, 99)] == [0.5, 2, 2]


def test_without_tensorboard_training_goes_on_and_the_extra_is_named(monkeypatch, caplog):
    monkeypatch.setattr("abivirnet.training.board.find_spec", lambda name: None)
    caplog.set_level("INFO")
    assert len(train(MAX_EPOCH=1)[1]) == 1
    assert '".[tensorboard]"' in caplog.text and not Path("run/tensorboard").exists()
