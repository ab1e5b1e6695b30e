"""What is chosen for the hardware. No GPU is needed: its traces are stood in for."""

from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

from abivirnet.base import backend, hardware
from abivirnet.base.runtime import choose_runtime
from abivirnet.inference.trained_models import captioning_precision
from abivirnet.models import Captioner
from abivirnet.search import SearchOptions
from tests.support import TINY, toy_dataset


@pytest.fixture(autouse=True)
def afresh(monkeypatch):
    monkeypatch.setattr(backend, "_may_fuse", True)
    backend.has_xla.cache_clear()
    hardware.mention_unused_gpu.cache_clear()
    yield
    backend.has_xla.cache_clear()


def uses_xla():
    graph = tf.function(backend.fused(lambda x: x * x + 1), autograph=False).get_concrete_function(tf.ones(3)).graph
    return "_XlaMustCompile" in str(graph.as_graph_def())


@pytest.mark.parametrize(("jit", "fuses"), [("auto", True), (False, False)])
def test_fusing_obeys_the_setting(jit, fuses):
    choose_runtime(jit=jit)
    choose_runtime()  # as a caller with no settings does
    assert uses_xla() == fuses


@pytest.mark.parametrize(("generation", "has_xla"), [(0, False), (8, True)])
def test_a_gpu_keeps_keras_and_only_nvidias_gets_xla(generation, has_xla, monkeypatch):
    monkeypatch.setattr(backend, "gpu_generation", lambda: generation)
    assert (captioning_precision("auto"), choose_runtime().jit, uses_xla()) == ("auto", has_xla, has_xla)


@pytest.mark.parametrize(("visible", "mentions"), [("0", 1), ("-1", 0)])
def test_a_gpu_that_cannot_be_used_is_mentioned_once(visible, mentions, monkeypatch, caplog):
    monkeypatch.setattr(backend, "gpu_generation", lambda: None)
    monkeypatch.setattr(hardware, "_NVIDIA_DRIVERS", [Path()])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    choose_runtime()
    assert captioning_precision("auto") == "int8" and caplog.text.count(".[cuda]") == mentions


def test_under_xla_a_consensus_compiles_three_steps_and_finds_the_same():
    dataset = toy_dataset()
    plain, compiled = (Captioner.create(dataset, jit=jit, **TINY) for jit in (False, True))
    compiled.network.set_weights(plain.network.get_weights())
    clips = [dataset.features(clip) for clip in dataset.splits["val"][:3]]
    options = SearchOptions(sampling="consensus", max_length=12)
    assert compiled.caption(clips, options) == plain.caption(clips, options)
    assert compiled._stepper._compiled_step.experimental_get_tracing_count() == 3  # for 1, 128 and 5 rows
    assert np.array_equal(compiled.caption(clips), plain.caption(clips))  # three clips are padded to four


@pytest.mark.parametrize(("count", "computed"), [(1, 2), (2, 2), (3, 3)])
def test_no_image_is_convolved_alone(count, computed):
    class BatchSize(keras.Layer):
        def call(self, inputs):
            return inputs * 0 + keras.ops.cast(keras.ops.shape(inputs)[0], "float32")

    model = keras.Sequential([keras.Input((1, 1, 3)), keras.layers.Conv2D(1, 1), BatchSize()])
    sizes = backend.compile_model(model, jit=False)(np.ones((count, 1, 1, 3), "float32"))
    assert np.ravel(sizes).tolist() == [computed] * count
