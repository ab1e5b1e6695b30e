"""What every public layer must do, on whichever backend KERAS_BACKEND names."""

from importlib.util import find_spec
from pathlib import Path

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

from abivirnet import layers
from tests.support import array, randomize, run_python

RANDOM = np.random.default_rng(0)
EMBEDDING, FEATURES = 4, 6


def decoding(layer, words, frames):
    return layer([words, frames])


@keras.saving.register_keras_serializable("tests")
class Attend(keras.layers.Layer):
    """A fixed stand-in for a decoder's weights. Padding is zeros, so it gets none."""

    def call(self, inputs):
        scores = keras.ops.einsum("bwd,bfd->bwf", inputs[0], inputs[1][:, :, :EMBEDDING])
        return keras.ops.square(keras.ops.tanh(scores))

    def compute_mask(self, inputs, previous_mask):
        return previous_mask[0] if previous_mask else None


# Each layer's arguments, and how to call it on words and frames.
CASES = {
    "AttentionLSTM": ({"units": 5, "context_gate": True}, decoding),
    "AttentionGRU": ({"units": 5, "attention": "dot", "attention_units": 3}, decoding),
    "ConditionalLSTM": ({"units": 5, "attention": "scaled_dot", "normalize_initial_state": True}, decoding),
    "ConditionalGRU": ({"units": 5, "attention": "uniform"}, decoding),
    "SequenceLSTM": ({"units": 5, "bidirectional": True}, lambda layer, words, frames: layer(words)),
    "WordLogits": ({"vocabulary_size": 5}, lambda layer, words, frames: layer(words)),
    "FeatureNormalization": ({"widths": [1, 3]}, lambda layer, words, frames: layer(words)),
    "DeepOutput": ({"units": 5}, lambda layer, w, f: layer([w, w, Attend(dtype=layer.dtype_policy.name)([w, f]), f])),
    "AttentionPenalty": ({"rate": 0.5}, lambda layer, w, f: layer([Attend(dtype=layer.dtype_policy.name)([w, f]), f])),
}
WEIGHTLESS = ("FeatureNormalization", "AttentionPenalty")
each_layer = pytest.mark.parametrize("name", layers.__all__)


def make(name, **options):
    return getattr(layers, name)(**CASES[name][0], **options)


def functional(*made):
    words, frames = keras.Input((None, EMBEDDING)), keras.Input((None, FEATURES))
    masked = [keras.layers.Masking()(part) for part in (words, frames)]
    outputs = [CASES[type(layer).__name__][1](layer, *masked) for layer in made]
    return keras.Model([words, frames], outputs[0] if len(made) == 1 else outputs)


def batch(clips=2, words=3, frames=4):
    shapes = (clips, words, EMBEDDING), (clips, frames, FEATURES)
    return [RANDOM.normal(size=shape).astype("float32") for shape in shapes]


@each_layer
def test_in_functional_and_subclassed_models_with_any_counts_and_masks(name):
    layer = make(name)
    model = functional(layer)
    randomize(model)

    class Subclassed(keras.Model):
        def __init__(self):
            super().__init__()
            self.layer = layer

        def call(self, inputs):
            return CASES[name][1](self.layer, *inputs)

    for counts in ((2, 3, 4), (1, 1, 1), (3, 5, 2)):
        inputs = batch(*counts)
        output, losses = array(model(inputs)), list(map(array, model.losses))
        assert output.shape[:2] == counts[:2] and output.std(axis=-1).any() == (output.shape[-1] > 1)
        padded = array(model([np.pad(part, ((0, 0), (0, 2), (0, 0))) for part in inputs]))
        assert_allclose(padded[:, : counts[1], : output.shape[-1]], output, atol=1e-5)
        assert_allclose(list(map(array, model.losses)), losses, atol=1e-5)
        assert_allclose(array(Subclassed()(inputs)), output, atol=1e-5)
    assert model.output._keras_mask is not None


@each_layer
def test_trains_under_jit_in_mixed_precision(name):
    exact, rounded, inputs = functional(make(name)), functional(make(name, dtype="mixed_bfloat16")), batch()
    randomize(exact)
    rounded.set_weights(exact.get_weights())
    assert rounded.output.dtype == ("float32" if name == "WordLogits" else "bfloat16")
    assert_allclose(array(rounded(inputs)), array(exact(inputs)), atol=0.06)

    scale = keras.layers.Dense(EMBEDDING, use_bias=False)  # the gradient must also pass through to its inputs
    model = keras.Model(rounded.inputs, rounded([scale(rounded.inputs[0]), rounded.inputs[1]]))
    before = model.get_weights()
    model.compile(keras.optimizers.SGD(1.0), "mse", jit_compile=True)
    assert model.jit_compile is True
    model.train_on_batch(inputs, np.ones_like(array(exact(inputs))))
    for weight, old in zip(model.weights, before, strict=True):
        assert weight.dtype == "float32" and np.isfinite(weight.numpy()).all()
        assert (weight.numpy() != old).any() == weight.trainable, weight.path


@pytest.mark.parametrize("name", [name for name in layers.__all__ if name not in WEIGHTLESS])
def test_initializers_regularizers_and_dropout(name):
    values = {"kernel": 0.25, "bias": -0.5} | ({"recurrent": 0.125} if name.endswith(("LSTM", "GRU")) else {})
    options = {f"{kind}_initializer": keras.initializers.Constant(value) for kind, value in values.items()}
    options |= {f"{kind}_regularizer": keras.regularizers.L1(abs(value)) for kind, value in values.items()}
    layer = type(made := make(name, **options)).from_config(made.get_config())
    model, expected = functional(layer), 0
    for weight in (one for one in layer.weights if one.name not in ("gamma", "beta")):
        is_recurrent = weight.name in ("recurrent_kernel", "second_kernel")
        value = values["bias" if "bias" in weight.name else "recurrent" if is_recurrent else "kernel"]
        assert set(weight.numpy().flat) - {0.5} == {value}  # a forget gate starts 1 higher
        expected += abs(value) * np.abs(weight.numpy()).sum()
    assert sum(map(array, model.losses)) == pytest.approx(expected)

    inputs = batch(clips=8)
    for kind in ["dropout"] + ["recurrent_dropout"] * ("recurrent" in values):
        plain, dropping = functional(make(name)), functional(make(name, **{kind: 0.5}))
        randomize(plain), randomize(dropping)
        assert_allclose(array(dropping(inputs)), array(plain(inputs, training=True)), atol=1e-6)
        assert not np.allclose(*(array(dropping(inputs, training=True)) for _ in range(2)))
        with pytest.raises(ValueError, match=f"{kind}=1.5"):
            make(name, **{kind: 1.5})


RELOAD = """
import sys, keras, numpy as np
before = set(sys.modules)
from abivirnet.layers import AttentionLSTM
loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
assert loaded - sys.stdlib_module_names <= {"abivirnet", "lazy_loader"}
from tests.layers.test_every_layer import array
if keras.backend.backend() == "tensorflow":
    from tensorflow import keras
model = keras.models.load_model("all.keras")
np.savez("outputs.npz", *map(array, model(list(np.load("inputs.npz").values()))))
"""


@pytest.mark.parametrize("backend", ["tensorflow", "jax", "torch"])
def test_reloads_in_a_new_process_on_every_backend(backend, monkeypatch):
    if not find_spec(backend):
        pytest.skip(f"{backend} is not installed")
    model, inputs = functional(*(make(name) for name in layers.__all__)), batch()
    inputs[0][0, -1] = inputs[1][0, -2:] = 0  # masked
    randomize(model)
    model.save("all.keras")
    np.savez("inputs.npz", *inputs)
    monkeypatch.setenv("KERAS_BACKEND", backend)
    result = run_python("-c", RELOAD)
    assert result.returncode == 0, result.stderr
    for theirs, ours in zip(np.load("outputs.npz").values(), model(inputs), strict=True):
        assert_allclose(theirs, array(ours), atol=1e-5)


def test_legacy_keras_is_named():
    Path("keras.py").write_text("__version__ = '2.15.0'")
    assert "needs Keras 3, and this is 2.15.0" in run_python("-c", "import abivirnet.layers").stderr
    legacy_tensor = type("KerasTensor", (), {"__module__": "tf_keras.src.engine.keras_tensor"})()
    for name in layers.__all__:
        with pytest.raises(TypeError, match="legacy Keras 2"):
            make(name)([legacy_tensor, legacy_tensor])
