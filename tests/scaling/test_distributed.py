"""Several devices or machines must reach the weights of one device."""

import json
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import abivirnet
from abivirnet.models import Captioner
from tests.support import run_python, write_toy_corpus

# Five clips do not divide in two, and the gradient is clipped at every update.
SETTINGS = {"PRESET": "demo", "BATCH_SIZE": 15, "BEAM_SIZE": 1, "MAX_CAPTION_LENGTH": 6, "PRECISION": "float32"}
SETTINGS |= {"MAX_UPDATES": 9, "EVAL_EACH": 3, "EVAL_EACH_EPOCHS": False, "DROPOUT_P": 0, "FEATURE_NOISE": 0}
SETTINGS |= {"OPTIMIZER": "sgd", "LR": 0.5, "CLIP_NORM": 0.2, "WEIGHT_DECAY": 0.01, "ATTENTION_PENALTY": 0.1}
SETTINGS |= {"L2_PENALTY": 0.001, "FREQUENCY_BIAS": False}  # so that nine updates have much to learn

TRAIN = """
import json, sys
from abivirnet.base.runtime import start_keras
start_keras()
import abivirnet, tensorflow as tf
from abivirnet.training import loop
settings, devices, stop_at = json.loads(sys.argv[1])
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * devices
)
def save_and_stop(folder, objective, state, save=loop.save_checkpoint):
    save(folder, objective, state)
    if state.update == stop_at:
        raise KeyboardInterrupt
loop.save_checkpoint = save_and_stop
import logging; logging.basicConfig(level="INFO")
print(abivirnet.train(abivirnet.load_settings(**settings)))
"""
TWO_WORKERS = """
ip link set lo up
for index in 0 1; do
  export TF_CONFIG='{"cluster": {"worker": ["127.0.0.1:2222", "127.0.0.1:2223"]},
                     "task": {"type": "worker", "index": '$index'}}'
  (cd machine$index && exec timeout 300 "$@") &
  workers="$workers $!"
done
for worker in $workers; do wait $worker || exit 1; done
"""
NAMESPACE = ["unshare", "--net", "--map-root-user"]


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    settings = SETTINGS | write_toy_corpus(folder)
    abivirnet.train(abivirnet.load_settings(**settings, STORE_PATH=folder, CACHE_PATH=folder))
    return settings, folder


def assert_same_run(folder, expected):
    ours, theirs = (np.genfromtxt(Path(one, "history.csv"), delimiter=",", names=True) for one in (folder, expected))
    for column in ("update", "lr", "loss", "perplexity"):
        assert_allclose(ours[column], theirs[column], rtol=1e-4)
    assert theirs["perplexity"][-1] < 0.8 * theirs["perplexity"][0]
    networks = [Captioner.load(Path(one, "model")).network for one in (folder, expected)]
    for weight, single in zip(*(network.get_weights() for network in networks), strict=True):
        assert_allclose(weight, single, atol=1e-5)


def test_two_devices(alone):
    settings, expected = alone
    result = run_python("-c", TRAIN, json.dumps([settings | {"DISTRIBUTE": "mirrored", "STORE_PATH": "run"}, 2, 0]))
    assert "shared among 2 device(s)" in result.stderr and result.returncode == 0, result.stderr
    assert_same_run("run", expected)


def test_two_machines_resume_from_the_chiefs_checkpoint_and_only_it_writes(alone):
    # TensorFlow's workers listen on every interface, so they get a network with nothing but loopback.
    probe = [*NAMESPACE, "ip", "link", "set", "lo", "up"]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("no network namespace can be made here")
    settings, expected = alone[0] | {"STORE_PATH": "run"}, alone[1]
    Path("machine0").mkdir(), Path("machine1").mkdir()
    assert "KeyboardInterrupt" in run_python("-c", TRAIN, json.dumps([settings, 1, 3]), cwd="machine0").stderr
    arguments = "-c", TRAIN, json.dumps([settings | {"DISTRIBUTE": "multi_worker"}, 1, 0])
    result = run_python(*arguments, under=[*NAMESPACE, "sh", "-c", TWO_WORKERS, "sh"])
    assert result.returncode == 0 and result.stdout.split() == ["run/model"] * 2, result.stderr
    assert "checkpoint at update 3" in result.stderr and "shared among 2 device(s)" in result.stderr
    assert_same_run("machine0/run", expected)
    assert not Path("machine1/run").exists()


@pytest.mark.parametrize(
    "config", ["", "{}", '{"cluster": {"worker": ["a:1"]}, "task": {"type": "worker", "index": 1}}']
)
def test_a_bad_cluster_is_named(alone, config, monkeypatch):
    monkeypatch.setenv("TF_CONFIG", config)
    with pytest.raises(abivirnet.AbivirnetError, match="needs TF_CONFIG"):
        abivirnet.train(abivirnet.load_settings(**alone[0], DISTRIBUTE="multi_worker"))


@pytest.mark.skipif(not find_spec("jax"), reason="JAX is not installed")
def test_training_on_jax_without_tensorflow(alone, monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    code = "import sys, json; sys.modules['tensorflow'] = None; import abivirnet as a; "
    code += "a.train(a.load_settings(**json.loads(sys.argv[1])))"
    result = run_python("-c", code, json.dumps(alone[0] | {"STORE_PATH": "run", "DROPOUT_P": 0.1}))
    assert result.returncode == 0, result.stderr
    perplexities = np.genfromtxt("run/history.csv", delimiter=",", names=True)["perplexity"]
    assert perplexities[-1] < 0.8 * perplexities[0]
    on_tensorflow = abivirnet.evaluate(abivirnet.load_settings(**alone[0]), "run", "val")["perplexity"]
    assert on_tensorflow == pytest.approx(perplexities.min(), rel=1e-3)
